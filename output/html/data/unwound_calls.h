// Calls that end without returning.
#pragma once

#include <optional>
#include <string>

#include "analysis/machine/thread_state.h"

namespace ripwalk::output::html {

// "unwound without returning: f ← g", for a thread that has yet to follow the folded call. Empty
// unless that jumps out of its caller, as a throw and longjmp do.
std::string unwound_text(const Folded& folded, const analysis::ThreadState& thread);

}  // namespace ripwalk::output::html
