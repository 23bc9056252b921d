// Chooses the operation for an instruction. Files hold the outcome, so this may change freely.
#include "trace/rip/prediction/recognition.h"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>

#include "trace/rip/prediction/operation.h"
#include "x86/step_shape_of.h"

namespace ripwalk::trace {

namespace {

using x86::Operand;

struct Meaning {
  Verb verb;
  uint8_t variant = 0;
};

// Those whose operands are the destination and, last, one or two sources.
const std::unordered_map<std::string_view, Meaning>& plain_verbs() {
  using enum Verb;
  // clang-format off
  static const std::unordered_map<std::string_view, Meaning> verbs = {
      {"mov", {move}}, {"movabs", {move}}, {"movzx", {move}}, {"movsx", {move_signed}}, {"movsxd", {move_signed}},
      {"cdqe", {move_signed}}, {"cwde", {move_signed}}, {"cbw", {move_signed}}, {"lea", {address}},
      {"cdq", {fill_with_sign}}, {"cqo", {fill_with_sign}}, {"cwd", {fill_with_sign}},
      {"xchg", {exchange}}, {"xadd", {exchange_and_add}}, {"cmpxchg", {compare_and_exchange}},
      {"bswap", {swap_bytes}}, {"movbe", {swap_bytes}},
      {"add", {add}}, {"inc", {add}}, {"adc", {add_with_carry}}, {"sbb", {subtract_with_borrow}},
      {"sub", {subtract}}, {"dec", {subtract}}, {"cmp", {subtract}}, {"neg", {subtract}},
      {"and", {bit_and}}, {"test", {bit_and}}, {"andn", {bit_and_not}}, {"or", {bit_or}}, {"xor", {bit_xor}}, {"not", {bit_xor}},
      {"shl", {shift_left}}, {"shlx", {shift_left}}, {"shr", {shift_right}}, {"shrx", {shift_right}},
      {"sar", {shift_right_signed}}, {"sarx", {shift_right_signed}}, {"rol", {rotate_left}},
      {"ror", {rotate_right}}, {"rorx", {rotate_right}}, {"shld", {shift_in_left}}, {"shrd", {shift_in_right}},
      {"imul", {multiply}}, {"mul", {multiply_wide}}, {"mulx", {multiply_wide}}, {"div", {divide}}, {"idiv", {divide_signed}},
      {"bt", {test_bit}}, {"bts", {test_bit, 1}}, {"btr", {test_bit, 2}}, {"btc", {test_bit, 3}},
      {"tzcnt", {count_trailing}}, {"bsf", {count_trailing, 1}}, {"bsr", {highest_bit, 1}}, {"lzcnt", {count_leading}},
      {"popcnt", {count_ones}}, {"bzhi", {clear_high}},
      {"blsr", {change_lowest}}, {"blsmsk", {change_lowest, 1}}, {"blsi", {change_lowest, 2}},
      {"push", {push}}, {"pop", {pop}}, {"leave", {leave}},
      {"kmov", {move}}, {"kor", {bit_or}}, {"kand", {bit_and}}, {"kxor", {bit_xor}},
      {"ktest", {test_masks}}, {"kortest", {test_masks, 1}},
  };
  // clang-format on
  return verbs;
}

AddressForm form_of(const x86::MemoryOperand& operand) {
  const auto slot_or_zero = [](std::optional<Register> reg) {
    return reg ? slot_of(*reg) : slot::zero;
  };
  // Thread-local variables are then as quick as any other.
  if (!operand.index && operand.address_mask == UINT64_MAX)
    return {operand.displacement, slot_or_zero(operand.base), slot_or_zero(operand.segment_base)};
  return {operand.displacement,
          slot_or_zero(operand.base),
          slot_or_zero(operand.index),
          slot_or_zero(operand.segment_base),
          operand.scale,
          static_cast<uint8_t>(std::countl_zero(operand.address_mask))};
}

// The registers and accesses that its steps list.
Operation shape_of(const x86::Instruction& instruction, uint32_t vector_size) {
  Operation op{.shape = x86::step_shape_of(instruction, vector_size).value_or(StepShape{})};
  for (const x86::MemoryOperand& operand : instruction.memory) {
    if (operand.read) op.read = form_of(operand);
    if (operand.written) op.write = form_of(operand);
  }
  const bool is_wide = op.shape.wide_registers || op.shape.read_size > 8 || op.shape.write_size > 8;
  op.verb = is_wide ? Verb::none_wide : Verb::none;
  return op;
}

void recognise_branch(Operation& op, const x86::Instruction& instruction,
                      const Operands& operands) {
  op.size = word_size(instruction.architecture);
  if (!operands.empty()) op.second = take(op, operands[0]);
  if (instruction.flow == Flow::conditional) {
    op.verb = Verb::jump_if;
  } else if (instruction.flow == Flow::ret) {
    op.verb = Verb::ret;
  } else {
    op.verb = op.shape.write_size ? Verb::call : Verb::jump;
  }
}

void take_sources(Operation& op, const Operand& first, const Operand& second) {
  op.first = take(op, first);
  op.first_offset = first.part.offset;
  op.second = take(op, second);
  op.second_offset = second.part.offset;
  op.source_size = second.kind == Operand::Kind::immediate ? op.size : second.size;
}

// These have operands that their text leaves out, or that stand in another order.
void adjust(Operation& op, std::string_view name, const Operands& operands) {
  if (name == "inc" || name == "dec" || name == "not") {
    op.second = slot::immediate;
    op.second_offset = 0;
    op.immediate = name == "not" ? ~uint64_t{0} : 1;
  } else if (name == "neg") {
    op.first = slot::zero;
  } else if (name == "lea") {
    const Operand& source = operands[1];
    op.read = {source.value, source.base ? slot_of(source.base->reg) : slot::zero,
               source.index ? slot_of(source.index->reg) : slot::zero, slot::zero, source.scale};
    op.source_size = op.size;
  } else if (name == "leave") {
    op.destination = slot_of(Register::rbp);
  } else if (name == "shld" || name == "shrd") {
    op.third = std::exchange(op.first, op.destination);
  } else if (name == "mulx") {
    op.third = std::exchange(op.destination, op.first);
    op.first = slot_of(Register::rdx);
  } else if (name == "mul" || name == "div" || name == "idiv" ||
             (name == "imul" && operands.size() == 1)) {
    if (name == "imul") op.verb = Verb::multiply_wide_signed;
    op.destination = op.first = slot_of(Register::rax);
    op.third = op.size == 1 ? slot::nowhere : slot_of(Register::rdx);
  }
}

void recognise_plain(Operation& op, const x86::Instruction& instruction, const Operands& operands) {
  std::string_view name = instruction.mnemonic;
  uint8_t mask_size = 0;
  if (name.starts_with('k')) {
    mask_size = size_by_letter(name.back());
    name.remove_suffix(1);
  }
  const auto found = plain_verbs().find(name);
  if (operands.empty() || (found == plain_verbs().end() && !instruction.condition)) return;
  if (std::ranges::any_of(operands, [](const Operand& one) { return one.size > 8; })) return;
  if (instruction.condition) {
    op.verb = operands.size() == 1 ? Verb::set_if : Verb::move_if;
  } else {
    op.verb = found->second.verb;
    op.variant = found->second.variant;
  }
  op.size = std::max<uint16_t>(operands[0].size, 1);
  if (operands[0].written) {
    op.destination = take(op, operands[0]);
    op.destination_offset = operands[0].part.offset;
  }
  take_sources(op, operands[operands.size() >= 3 ? 1 : 0], operands.back());
  if (op.verb == Verb::push || op.verb == Verb::leave)
    op.size = std::max(op.shape.write_size, op.shape.read_size);
  if (mask_size) op.source_size = mask_size;
  if (mask_size) op.size = op.verb == Verb::move ? 8 : mask_size;
  adjust(op, name, operands);
  op.size = std::max<uint8_t>(op.size, 1);
  op.source_size = std::max<uint8_t>(op.source_size, 1);
  // What is loaded has been zero-extended already.
  if (op.verb == Verb::move && op.second == slot::memory) op.source_size = op.size;
  // Intel's and AMD's processors both clear the flag that these leave undefined.
  if (op.verb >= Verb::bit_and && op.verb <= Verb::bit_xor)
    op.defined_flags |= std::exchange(op.undefined_flags, 0);
}

}  // namespace

Slot take(Operation& op, const Operand& operand) {
  switch (operand.kind) {
    case Operand::Kind::reg: return slot_of(operand.part.reg);
    case Operand::Kind::memory: return slot::memory;
    case Operand::Kind::address: return slot::zero;
    default: op.immediate = operand.value; return slot::immediate;
  }
}

uint8_t size_by_letter(char letter) {
  return letter == 'b' ? 1 : letter == 'w' ? 2 : letter == 'd' ? 4 : 8;
}

Operation operation_of(const Site& site, uint32_t vector_size) {
  const auto instruction = x86::decode(site.bytes.span(), site.rip, site.architecture);
  if (!instruction) return {};
  Operation op = shape_of(*instruction, vector_size);
  x86::Semantics semantics = x86::describe(*instruction);
  op.undefined_flags = instruction->undefined_flags;
  op.defined_flags = semantics.flags_written & ~instruction->undefined_flags;
  if (instruction->condition) op.variant = static_cast<uint8_t>(*instruction->condition);

  Operands& operands = semantics.operands;
  const bool is_branch = instruction->flow != Flow::next && instruction->flow != Flow::system_call;
  if (is_branch || std::ranges::any_of(operands, &Operand::visible))
    std::erase_if(operands, [](const Operand& operand) { return !operand.visible; });
  else
    std::ranges::partition(operands, &Operand::written);
  const auto is_a_vector = [](const Operand& one) {
    return one.kind == Operand::Kind::reg && is_vector(one.part.reg);
  };
  if (std::ranges::any_of(operands, is_a_vector) || instruction->mnemonic == "vzeroupper")
    recognise_vector(op, instruction->mnemonic, semantics);
  else if (is_branch && !is_wide(op.verb))
    recognise_branch(op, *instruction, operands);
  else if (!is_wide(op.verb))
    recognise_plain(op, *instruction, operands);
  return op;
}

}  // namespace ripwalk::trace
