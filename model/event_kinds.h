// Tells what a thread did from what describes the program and its processes.
#pragma once

#include <optional>

#include "model/event.h"

namespace ripwalk {

// The thread of steps, a State, Folded, Syscall or Signal. All other events are descriptive.
inline std::optional<ThreadNumber> acting_thread(const Event& event) {
  if (const auto* steps = std::get_if<Steps>(&event)) return steps->thread;
  if (const auto* packed = std::get_if<PackedSteps>(&event)) return packed->thread;
  if (const auto* state = std::get_if<State>(&event)) return state->thread;
  if (const auto* folded = std::get_if<Folded>(&event)) return folded->thread;
  if (const auto* syscall = std::get_if<Syscall>(&event)) return syscall->thread;
  if (const auto* signal = std::get_if<Signal>(&event)) return signal->thread;
  return std::nullopt;
}

// How many steps it holds, packed or not.
inline uint64_t step_count_of(const Event& event) {
  if (const auto* steps = std::get_if<Steps>(&event)) return steps->steps.size();
  const auto* const packed = std::get_if<PackedSteps>(&event);
  return packed ? packed->count : 0;
}

}  // namespace ripwalk
