// What a chunk of a .rip file does, besides which bytes its steps access.
#pragma once

#include <map>
#include <set>

#include "analysis/chunks/touched_variables.h"
#include "analysis/machine/machine.h"
#include "model/interval_map.h"
#include "trace/rip/bytes.h"

namespace ripwalk::analysis {

constexpr uint64_t signal_bit(int number) { return uint64_t{1} << ((number - 1U) % 64); }

struct ChunkChanges {
  struct Memory {
    RangeSet shown;  // that its other events give the values of, or name as written
    // What becomes unknown or an event overwrites, unless a piece of the image then gives it anew.
    RangeSet forgotten;
  };

  std::set<ThreadNumber> threads;                   // that do anything in it
  std::map<ProcessNumber, Memory> memory;           // for each of their processes
  std::map<ProcessNumber, ProcessNumber> children;  // that are forked in it, and their parents
  TouchedVariables variables;
  uint64_t signals = 0;  // that are delivered, as signal_bit() has them
  bool has_crash = false;
  bool has_exit = false;           // of a thread or a process
  bool has_state_or_fold = false;  // which change registers and calls without a step

  // Gives the event to the machine, and notes what it does.
  void follow(const Event& event, Machine& machine);

  void write(trace::ByteWriter& out) const;
  static ChunkChanges read(std::string_view bytes);
};

}  // namespace ripwalk::analysis
