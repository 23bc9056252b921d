// Draws the blocks of a heap picture, one under another.
#pragma once

#include <string>

#include "analysis/heap/heap_picture.h"
#include "analysis/machine/thread_state.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// Whole lines; none for an empty picture.
std::string heap_drawing(const analysis::HeapPicture& picture, const MemoryReader& memory,
                         const analysis::ThreadState& thread, const Terminal& terminal);

}  // namespace ripwalk::output
