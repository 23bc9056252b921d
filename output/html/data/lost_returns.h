// Calls that don't return as they should: their return address is overwritten, or they are unwound.
#pragma once

#include <optional>
#include <string>

#include "analysis/machine/thread_state.h"

namespace ripwalk::output::html {

// The slot of the innermost call's return address, if it holds something else by now.
std::optional<AddressRange> overwritten_return_slot(const analysis::ThreadState& thread);

// "unwound without returning: f ← g", for a thread that has yet to follow the folded call. Empty
// unless that jumps out of its caller, as a throw and longjmp do.
std::string unwound_text(const Folded& folded, const analysis::ThreadState& thread);

}  // namespace ripwalk::output::html
