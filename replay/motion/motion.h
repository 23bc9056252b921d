// How a debugger asks to move through a trace, and where that ends.
#pragma once

#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "analysis/chunks/chunk_changes.h"
#include "model/memory_reader.h"
#include "replay/timeline_names.h"

namespace ripwalk::replay {

struct Motion {
  Direction direction = Direction::forward;
  // It ends after one instruction of this thread, or once that has left `range`.
  std::optional<ThreadNumber> stepping;
  AddressRange range;
  // The debugger expects a stop of this thread, and of no other.
  std::optional<ThreadNumber> alone;
};

using Condition = std::function<bool(const KnownRegisters&, const MemoryReader&)>;

struct Breakpoint {
  Address address;
  bool is_hardware = false;

  friend auto operator<=>(const Breakpoint&, const Breakpoint&) = default;
};

struct Watchpoint {
  enum Kind : uint8_t { read = 1, write = 2, access = 3 };

  AddressRange range;
  Kind kind = write;

  friend bool operator==(const Watchpoint&, const Watchpoint&) = default;
};

struct WatchpointHit {
  Watchpoint watchpoint;
  Address address;
};

// What ends a motion early.
struct Traps {
  bool stop_at(const Signal& signal) const {
    return signal.fatal || !(passed_signals & analysis::signal_bit(signal.number));
  }

  // One stops if it has no conditions, or if any of them holds.
  std::map<Breakpoint, std::vector<Condition>> breakpoints;
  std::vector<Watchpoint> watchpoints;
  uint64_t passed_signals = 0;
};

struct Stop {
  enum class Reason : uint8_t {
    stepped,
    moved,  // to a place that the debugger doesn't expect
    breakpoint,
    watchpoint,
    signal,
    interrupted,
    first_step,
    last_step,
    // The process is in another Stage.
    exec,
    libraries,
  };

  Reason reason = Reason::stepped;
  Cursor cursor;
  std::vector<WatchpointHit> hits;  // of one access; the first is the one that is reported
};

// The Timeline's `on_progress` throws this to end a motion.
struct Interrupt : std::exception {};

}  // namespace ripwalk::replay
