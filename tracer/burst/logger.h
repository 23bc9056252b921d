// Writes the code that logs one instruction's values.
#pragma once

#include "tracer/burst/assembler.h"
#include "tracer/burst/plan.h"

namespace ripwalk::tracer::burst {

// It reads only bytes that the instruction itself touches, so it can fault only where that would.
class Logger {
 public:
  // The record of `copy` starts `offset` bytes above the borrowed log register.
  Logger(Assembler& code, const Borrowed& borrowed, const TranslatedInstruction& copy,
         size_t offset);

  // Leaves the written operand's address in the address register, for log_written_operand().
  void log_operands();
  // Leaves the target in the value register.
  void log_target(const x86::Relocation& relocation);
  void log_general_registers();
  void log_other_registers(uint32_t vector_size);
  void log_written_operand();

  // For a `rep`, in place of those for operands. The second moves the log register past its values.
  void log_before_rep();
  void log_after_rep();

 private:
  using Reg64 = Xbyak::Reg64;

  Xbyak::RegExp slot(size_t offset) const { return log_ + (offset_ + offset); }

  void load_address(const x86::MemoryOperand& operand);
  void add_bit_offset(const x86::MemoryOperand& operand);
  void log_operand(const x86::MemoryOperand& operand, size_t offset);
  void log_bytes(const x86::MemoryOperand& operand, size_t offset);
  void load_active_elements(const x86::MemoryOperand& operand);
  void log_active_elements(const x86::MemoryOperand& operand, size_t offset);
  void use_segment(const x86::MemoryOperand& operand);

  void log_flags(size_t offset);
  void log_saved_bytes(size_t from, size_t size, size_t offset);

  enum class Phase : uint8_t { before, after };
  void trap_if_many_iterations();
  void log_repeated(const x86::MemoryOperand& operand, Phase phase);

  Assembler& code_;
  const TranslatedInstruction& copy_;
  size_t offset_;
  Reg64 log_;
  Reg64 address_;
  Reg64 value_;
};

}  // namespace ripwalk::tracer::burst
