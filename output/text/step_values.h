// The values that a step's operands had before it ran, and those that it gave them.
#pragma once

#include <optional>
#include <span>

#include "analysis/machine/thread_state.h"
#include "output/text/remark_plan.h"

namespace ripwalk::output {

// Each is null, empty or nothing where the trace doesn't tell.
const RegisterValue* written_value(const Step& step, Register reg);
std::span<const uint8_t> part_in(std::span<const uint8_t> whole, const x86::RegisterPart& part);
std::span<const uint8_t> old_bytes(const analysis::ThreadState& before,
                                   const x86::RegisterPart& part);
std::optional<uint64_t> value_before(const x86::Operand& operand, const Step& step,
                                     const analysis::ThreadState& before);

// For a step that writes the flags.
Comparison comparison_by(const RemarkPlan& plan, const Step& step,
                         const analysis::ThreadState& before);

}  // namespace ripwalk::output
