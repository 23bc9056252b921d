// What to ask `why` about after a crash.
#pragma once

#include <optional>
#include <string>

#include "model/event.h"

namespace ripwalk::analysis {

// The REGISTER|ADDRESS for `ripwalk why TRACE end ...`: the register that held the bad pointer, rip
// after a jump to nowhere, or a divisor. Nothing if the signal is no fault of an instruction.
// `registers`, as they were at the fault, tell apart two pointers and place a divisor in memory.
std::optional<std::string> suspect_of(const Signal& signal, Architecture architecture,
                                      const Registers* registers = nullptr);

}  // namespace ripwalk::analysis
