// The locals and parameters that a function keeps in its stack frame.
#pragma once

#include "model/program.h"
#include "symbols/dwarf/die.h"
#include "symbols/unwind/call_frame_info.h"

namespace ripwalk::symbols {

// Those of inlined functions too. `code` is the function's symbol, or one of its pieces.
std::vector<Variable> read_frame_variables(const Die& function, ElfRange code,
                                           const CallFrameInfo& frames);

}  // namespace ripwalk::symbols
