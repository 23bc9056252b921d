#include "analysis/suspect.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "x86/locate.h"
#include "x86/operands.h"

namespace ripwalk::analysis {
namespace {

using x86::Instruction;
using x86::MemoryOperand;

std::optional<std::string> divisor_of(const Instruction& division, const Registers* registers) {
  if (!division.mnemonic.ends_with("div") || division.mnemonic.starts_with('f'))
    return std::nullopt;
  if (division.memory.empty()) return std::string(x86::describe(division).operands[0].part.name);
  if (!registers) return std::nullopt;
  return fmt::format("{:#x}", x86::effective_address(division.memory[0], *registers).value);
}

std::optional<std::string> bad_pointer_of(const Instruction& instruction, const Signal& signal,
                                          const Registers* registers) {
  const auto is_at_fault = [&](const MemoryOperand& operand) {
    if (!registers || !signal.fault_address || signal.code == SI_KERNEL)
      return !operand.implicit_stack;
    return *signal.fault_address - x86::effective_address(operand, *registers) < operand.size;
  };
  const auto operand = std::ranges::find_if(instruction.memory, is_at_fault);
  // An overflowing stack is no matter of one value.
  if (operand == instruction.memory.end() || operand->implicit_stack ||
      operand->base == Register::rsp)
    return std::nullopt;
  std::optional<Register> pointer = operand->base ? operand->base : operand->index;
  if (registers && pointer == Register::rbp &&
      (*registers)[Register::rbp] - registers->rsp().value < 1 << 23)
    pointer = operand->index;  // the frame pointer is sound
  if (!pointer) return std::nullopt;
  return std::string(x86::general_part(*pointer, word_size(instruction.architecture)).name);
}

}  // namespace

std::optional<std::string> suspect_of(const Signal& signal, Architecture architecture,
                                      const Registers* registers) {
  const bool is_bad_access = signal.number == SIGSEGV || signal.number == SIGBUS;
  if (signal.code <= 0) return std::nullopt;  // a process sent it
  if (is_bad_access && signal.fault_address == signal.rip) return "rip";
  const auto instruction = x86::decode(signal.bytes.span(), signal.rip, architecture);
  if (!instruction) return std::nullopt;
  if (signal.number == SIGFPE) return divisor_of(*instruction, registers);
  if (!is_bad_access) return std::nullopt;
  // A branch to a non-canonical address faults before it goes there.
  if (signal.code == SI_KERNEL && instruction->flow >= Flow::indirect_jump) {
    if (instruction->flow == Flow::ret)
      return registers ? std::optional(fmt::format("{:#x}", registers->rsp().value)) : std::nullopt;
    const x86::Operand target = x86::describe(*instruction).operands[0];
    if (target.kind == x86::Operand::Kind::reg) return std::string(target.part.name);
  }
  return bad_pointer_of(*instruction, signal, registers);
}

}  // namespace ripwalk::analysis
