// What to ask `why` about after a crash.
#pragma once

#include <optional>
#include <string>

#include "model/event.h"

namespace ripwalk::analysis {

// The place that `why` takes for whichever operand the crash is due to.
constexpr std::string_view faulting_operand = "fault";

// The place for `ripwalk why TRACE end ...`: the register that held the bad pointer or index, rip
// after a jump to nowhere, or a divisor. Nothing if no value is to blame, as for abort() or a full
// stack. Where it takes the registers at the fault to tell, and they are null, it is
// faulting_operand.
std::optional<std::string> suspect_of(const Signal& signal, Architecture architecture,
                                      const Registers* registers = nullptr);

}  // namespace ripwalk::analysis
