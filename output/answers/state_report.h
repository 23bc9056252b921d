// The answer of `ripwalk state`.
#pragma once

#include <string>

#include "analysis/moment/state.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// Registers, flags, the call stack, the innermost frames, the heap and the chosen memory.
std::string state_text(const analysis::StateAnswer& answer, const Terminal& terminal);
std::string state_json(const analysis::StateAnswer& answer);

}  // namespace ripwalk::output
