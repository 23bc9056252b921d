// What the bytes around a code address say about its frame.
#pragma once

#include "symbols/unwind/frame_rule.h"

namespace ripwalk::symbols {

bool follows_call(Address address, const MemoryReader& memory, Architecture architecture);

// Whether a function opens with `push rbp; mov rbp,rsp`.
bool opens_with_frame_pointer(Address function, const MemoryReader& memory);

// For an address in the code that a signal handler returns to: the registers that the kernel saved.
std::optional<FrameRule> signal_return_rule(Address address, const MemoryReader& memory,
                                            Architecture architecture);

}  // namespace ripwalk::symbols
