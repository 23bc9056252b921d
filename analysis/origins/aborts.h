// What to ask about when the C library has noticed damage and aborted the program.
#pragma once

#include "analysis/origins/fault.h"
#include "analysis/origins/search.h"

namespace ripwalk::analysis {

struct AbortCause {
  Moment moment;
  Place place;
  std::optional<Fault> fault;  // if the pointer that it was given is to blame
  bool is_canary = false;
};

// For a crash in an allocator or in the check of a stack canary. Throws an Error if an allocator
// has aborted and the trace doesn't show why.
std::optional<AbortCause> cause_of_abort(AskedTrace& trace, const Snapshot& crash);

}  // namespace ripwalk::analysis
