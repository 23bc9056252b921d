// The answer of `ripwalk state`.
#pragma once

#include <string>

#include "analysis/moment/snapshot.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// Registers, flags, the call stack, the innermost `frames` of the stack, and the chosen memory.
// With 0 frames it chooses how many.
std::string state_text(const analysis::Snapshot& snapshot, size_t frames, const Terminal& terminal);
std::string state_json(const analysis::Snapshot& snapshot);

}  // namespace ripwalk::output
