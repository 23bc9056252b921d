// What it takes to run a 64-bit instruction at another address.
#pragma once

#include <cstdint>
#include <optional>

#include "x86/instruction.h"

namespace ripwalk::x86 {

struct Relocation {
  uint16_t general_registers = 0;  // a bit for each that it reads or writes, by number
  bool rip_relative = false;       // it has an operand that rebase() must replace
  bool is_x87 = false;             // the CPU may remember its address
  bool is_call = false;
  std::optional<Register> target_register;  // of `jmp rax` and `call rax`
  uint32_t popped = 0;                      // by a ret, with its return address
};

// Nothing if the instruction enters the kernel, changes the CPU's mode, shows where the latest x87
// instruction was, or can't be rebased.
std::optional<Relocation> relocation_of(const Instruction& instruction);

// The instruction with [base] in place of its rip-relative operand, if that can be encoded.
std::optional<InstructionBytes> rebase(const Instruction& instruction, Register base);

// What the x87 unit keeps as the instruction's opcode.
uint16_t x87_opcode(const Instruction& instruction);

}  // namespace ripwalk::x86
