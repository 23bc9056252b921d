// What the steps of an instruction list, if that is the same each time.
#pragma once

#include <optional>

#include "model/step_shape.h"
#include "x86/instruction.h"

namespace ripwalk::x86 {

// Nothing if it has two reads or two writes, or an operand that is larger than a vector register.
std::optional<StepShape> step_shape_of(const Instruction& instruction, uint32_t vector_size);

}  // namespace ripwalk::x86
