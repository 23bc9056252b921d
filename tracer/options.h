// What a caller asks of the tracer, and what it hears back.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_set>

#include "model/event.h"

namespace ripwalk::tracer {

enum class Engine : uint8_t { automatic, step, burst };

struct TraceOptions {
  Scope scope;
  Engine engine = Engine::automatic;
  Syntax syntax = Syntax::intel;
  bool backtrace = false;
  bool deterministic = false;
  uint64_t memory_image = 0;  // the most bytes that MemoryImage events may hold, all together
  // Fixes AT_RANDOM and getrandom alone; `deterministic` has a seed of its own.
  std::optional<uint64_t> random_seed;
  // Called many times a second with the number of steps recorded so far.
  std::function<void(uint64_t)> on_progress;
  // Called for each thread that was found in a running process, in scope or not: with the Global
  // that it waits for, if any, its ThreadStart, and a State with only its backtrace and its wait.
  std::function<void(const Event&)> on_attached;
  // Gives the sites that the sink still points to, so that others can be freed. Without it, none
  // is.
  std::function<std::unordered_set<const Site*>()> sites_held_by_sink;
};

struct TraceResult {
  End end;
  int exit_status = 0;    // as a shell gives it: 128+N for signal N
  uint64_t executed = 0;  // the instructions that the engines ran, recorded or not
  uint64_t stepped = 0;   // those of them that were single-stepped
  std::string why_no_bursts;
  bool crashed_in_scope = false;  // so the trace leads up to the crash
};

}  // namespace ripwalk::tracer
