// Draws the blocks of a heap picture, one under another.
#pragma once

#include <string>

#include "analysis/heap/heap_picture.h"
#include "analysis/machine/thread_state.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// "#2", "#2+8", "the end of #2", with " (freed)" after it where that is so. The text is safe.
std::string arrow_text(analysis::Arrow arrow, const analysis::HeapPicture& picture);

// Whole lines; none for an empty picture.
std::string heap_drawing(const analysis::HeapPicture& picture, const MemoryReader& memory,
                         const analysis::ThreadState& thread, const Terminal& terminal);

}  // namespace ripwalk::output
