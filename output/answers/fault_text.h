// A wrong use of memory, in words.
#pragma once

#include <string>

#include "analysis/origins/fault.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// Whole lines: what was done, by which line, and to which block or frame.
std::string fault_text(const analysis::Fault& fault, const Terminal& terminal);

}  // namespace ripwalk::output
