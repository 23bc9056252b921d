#include "x86/step_shape_of.h"

#include "x86/cpu.h"

namespace ripwalk::x86 {

std::optional<StepShape> step_shape_of(const Instruction& instruction, uint32_t vector_size) {
  StepShape shape{.vector_size = static_cast<uint8_t>(vector_size)};
  for (const Register reg : instruction.written)
    if (this_cpu().registers[index_of(reg)] && !shape.add_register(reg)) return std::nullopt;
  for (const MemoryOperand& operand : instruction.memory) {
    if (operand.size > max_vector_size || (operand.read && shape.read_size) ||
        (operand.written && shape.write_size))
      return std::nullopt;
    if (operand.read) shape.read_size = operand.size;
    if (operand.written) shape.write_size = operand.size;
    shape.is_update |= operand.read && operand.written;
  }
  shape.lay_out();
  return shape;
}

}  // namespace ripwalk::x86
