// What to ask `why` about after a crash.
#pragma once

#include <optional>

#include "analysis/moment/place.h"
#include "model/event.h"

namespace ripwalk::analysis {

// The place that `why` takes for whichever operand the crash is due to.
constexpr std::string_view faulting_operand = "fault";

inline bool checks_canary(std::string_view function) {
  return function.starts_with("__stack_chk_fail");
}

// The register that held the bad pointer or index, "rip" after a jump to nowhere, or a divisor.
// Nothing if no value is to blame, as for a full stack, or an abort() outside an allocator. Without
// `registers` it always has a name that `why` takes, which is faulting_operand where only they
// could tell.
std::optional<Place> suspect_of(const Signal& signal, Architecture architecture,
                                const Registers* registers = nullptr);

}  // namespace ripwalk::analysis
