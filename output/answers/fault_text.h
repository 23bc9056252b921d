// A wrong use of a heap block, in words.
#pragma once

#include <string>

#include "analysis/origins/heap_fault.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// Whole lines: what was done, by which line, and where the block was allocated and freed.
std::string fault_text(const analysis::HeapFault& fault, const Terminal& terminal);

}  // namespace ripwalk::output
