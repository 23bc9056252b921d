// Frame rules for code without call frame information, worked out from its instructions. They are
// guesses: each counts only if it leads to a return address.
#pragma once

#include "symbols/unwind/frame_rule.h"

namespace ripwalk::symbols {

// Follows rsp and rbp from a function's first instruction to `rip`.
std::optional<FrameRule> rule_from_entry(AddressRange function, Address rip,
                                         const MemoryReader& memory, Architecture architecture);

// Follows them from `rip` to each way out, the likeliest first. It needs no symbol.
std::vector<FrameRule> rules_from_exits(Address rip, const MemoryReader& memory,
                                        Architecture architecture);

}  // namespace ripwalk::symbols
