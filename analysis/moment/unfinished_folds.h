// A folded call is reported only when it ends. So at any moment, a thread that is inside one may
// have written memory that the trace has not mentioned yet.
#pragma once

#include "analysis/moment/replay.h"

namespace ripwalk::analysis {

inline bool folds_calls(const Scope& scope) {
  return scope.reach != Scope::Reach::all || !scope.skip.empty();
}

// Whether a thread that was inside a folded call is still inside it after this event of its own.
inline bool continues_fold(const Event& event) {
  return std::holds_alternative<Syscall>(event) || std::holds_alternative<Signal>(event);
}

// Reads on until the folded calls that are open at `position` have ended. Makes the memory that
// they wrote unknown, and returns it.
RangeSet forget_unfinished_folds(Shortcut& way, Machine& machine, const Position& position);

}  // namespace ripwalk::analysis
