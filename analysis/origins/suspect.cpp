#include "analysis/origins/suspect.h"

#include <algorithm>
#include <csignal>

#include "abi/allocators.h"
#include "x86/locate.h"
#include "x86/operands.h"

namespace ripwalk::analysis {
namespace {

using x86::Instruction;
using x86::MemoryOperand;

using Suspect = std::optional<Place>;

Place undecided() { return {.name = std::string(faulting_operand)}; }

// The value of the first operand, or for `ret` the return address.
Suspect first_source(const Instruction& instruction, const Registers* registers) {
  const auto loaded = std::ranges::find_if(instruction.memory, &MemoryOperand::read);
  if (loaded != instruction.memory.end()) {
    if (!registers) return undecided();
    return Place{.memory = range_at(x86::effective_address(*loaded, *registers), loaded->size)};
  }
  const std::vector<x86::Operand> operands = x86::describe(instruction).operands;
  if (operands.empty() || operands[0].kind != x86::Operand::Kind::reg) return std::nullopt;
  return parse_register(operands[0].part.name);
}

bool checks_for_damage(const Frame& frame) {
  const std::string_view function = function_of(frame.loc);
  return checks_canary(function) || function == "malloc_printerr" || function == "cfree" ||
         abi::allocator_of(function) != Allocator::none;
}

// At such a fault the stack is full, and no one value is to blame.
bool is_in_own_frame(const Signal& signal) {
  constexpr uint64_t largest_frame = 64 << 20;
  return signal.fault_address && !signal.backtrace.empty() &&
         signal.backtrace[0].cfa > *signal.fault_address &&
         signal.backtrace[0].cfa - *signal.fault_address < largest_frame;
}

// The base could be a pointer, and the index leads far away from it.
bool has_wild_index(const MemoryOperand& operand, const Registers& registers) {
  constexpr uint64_t user_space_end = uint64_t{1} << 47;
  const uint64_t base = registers[*operand.base] & operand.address_mask;
  const uint64_t offset = registers[*operand.index] * operand.scale;
  return base >= page_size && base < user_space_end &&
         ((offset + page_size) & operand.address_mask) >= 2 * page_size;
}

Suspect bad_pointer(const Instruction& instruction, const Signal& signal,
                    const Registers* registers) {
  std::vector<MemoryOperand> operands = instruction.memory;
  std::erase_if(operands, [](const MemoryOperand& operand) { return operand.implicit_stack; });
  if (operands.size() > 1 && !registers) return undecided();
  if (operands.size() > 1 && signal.fault_address &&
      *signal.fault_address - x86::effective_address(operands[1], *registers) < operands[1].size)
    operands[0] = operands[1];
  if (operands.empty()) return std::nullopt;
  const MemoryOperand& operand = operands[0];
  const bool is_local = operand.base == Register::rsp ||
                        (operand.base == Register::rbp &&
                         (is_in_own_frame(signal) ||
                          (operand.index && static_cast<int64_t>(operand.displacement) < 0)));
  std::optional<Register> pointer = operand.base && !is_local ? operand.base : operand.index;
  if (operand.index && is_general(*operand.index) && pointer != operand.index) {
    if (!registers) return undecided();
    if (has_wild_index(operand, *registers)) pointer = operand.index;
  }
  if (!pointer) return std::nullopt;
  return parse_register(x86::general_part(*pointer, word_size(instruction.architecture)).name);
}

}  // namespace

std::optional<Place> suspect_of(const Signal& signal, Architecture architecture,
                                const Registers* registers) {
  const bool is_bad_access = signal.number == SIGSEGV || signal.number == SIGBUS;
  if (signal.number == SIGABRT && !registers &&
      std::ranges::any_of(signal.backtrace, checks_for_damage))
    return undecided();
  if (signal.code <= 0) return std::nullopt;  // a process sent it
  if (is_bad_access && signal.fault_address == signal.rip) return Place{.name = "rip"};
  const auto instruction = x86::decode(signal.bytes.span(), signal.rip, architecture);
  if (!instruction) return std::nullopt;
  if (signal.number == SIGFPE && signal.code == FPE_INTDIV)
    return first_source(*instruction, registers);
  if (!is_bad_access) return std::nullopt;
  // A branch to a non-canonical address faults before it goes there.
  if (signal.code == SI_KERNEL && instruction->flow >= Flow::indirect_jump)
    return first_source(*instruction, registers);
  return bad_pointer(*instruction, signal, registers);
}

}  // namespace ripwalk::analysis
