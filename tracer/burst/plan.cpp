#include "tracer/burst/plan.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace ripwalk::tracer::burst {
namespace {

using Rule = x86::Selection::Rule;

constexpr uint16_t bit_of(Register reg) { return 1U << index_of(reg); }

// The logging code has uses of its own for the others.
constexpr uint16_t borrowable = 0xff00 | bit_of(Register::rbx) | bit_of(Register::rbp);
constexpr int borrowed_count = 3;

bool can_log(Register reg) {
  return reg <= Register::rflags || reg >= Register::mxcsr;  // all but the segments
}

bool can_log(const x86::MemoryOperand& operand) {
  const bool fits = operand.size <= log_word
                        ? std::has_single_bit(operand.size)
                        : operand.size <= max_vector_size && operand.size % 2 == 0;
  switch (operand.selection.rule) {
    case Rule::all: return fits;
    case Rule::table_entry:
    case Rule::bit_string: return fits && operand.address_mask == UINT64_MAX;
    // A scatter clears the mask that says what it wrote.
    case Rule::gathered: return fits && !operand.written && operand.address_mask == UINT64_MAX;
    case Rule::masked:
    case Rule::packed: {
      const Register selector = operand.selection.selector;
      return fits && operand.selection.element_size <= log_word &&
             (is_word(selector) || is_vector(selector));
    }
    default: return false;
  }
}

bool can_copy(const x86::Instruction& instruction) {
  const auto loggable = [](const auto& effect) { return can_log(effect); };
  if (!std::ranges::all_of(instruction.written, loggable) ||
      !std::ranges::all_of(instruction.memory, loggable) || instruction.memory.size() > 2 ||
      std::cmp_greater(std::ranges::count_if(instruction.written, is_word),
                       TranslatedInstruction::max_words) ||
      std::ranges::count_if(instruction.memory, &x86::MemoryOperand::written) > 1)
    return false;
  const bool counts =
      instruction.quirk == x86::Quirk::rep || instruction.condition >= x86::Condition::count_zero;
  if (counts && instruction.address_size != log_word) return false;
  switch (instruction.quirk) {
    case x86::Quirk::none:
    case x86::Quirk::gather:
    case x86::Quirk::timestamp:
    case x86::Quirk::cpu_number:
    case x86::Quirk::random: return instruction.flow != Flow::system_call;
    case x86::Quirk::rep:
      return std::ranges::none_of(instruction.memory, [](const x86::MemoryOperand& operand) {
        return operand.segment_base.has_value();
      });
    default: return false;
  }
}

TranslatedInstruction::Kind kind_of(const x86::Instruction& instruction) {
  using enum TranslatedInstruction::Kind;
  if (instruction.quirk == x86::Quirk::rep) return repeated;
  if (instruction.memory.size() != 1) return instruction.memory.empty() ? no_memory : two_operands;
  const x86::MemoryOperand& operand = instruction.memory.front();
  if (operand.extent == x86::Extent::computed) return located;
  return !operand.written ? read : operand.read ? update : write;
}

bool is_indirect(const x86::Instruction& instruction) {
  const bool is_direct_call =
      instruction.flow == Flow::call && instruction.target && instruction.memory.size() == 1;
  return instruction.flow >= Flow::indirect_jump && !is_direct_call;
}

RecordShape shape_of(const x86::Instruction& instruction, uint32_t vector_size) {
  RecordShape shape;
  for (const Register reg : instruction.written)
    shape.before += slot_size(register_size(reg, vector_size));
  shape.target = shape.after = shape.before;
  for (const x86::MemoryOperand& operand : instruction.memory) {
    if (instruction.quirk == x86::Quirk::rep) break;
    const size_t lanes = instruction.quirk == x86::Quirk::gather ? operand.selection.lanes : 1;
    shape.after += slot_size(lanes * operand.size);
    shape.target += slot_size(lanes * operand.size) * (operand.written ? 2 : 1);
  }
  shape.size = shape.target + (is_indirect(instruction) ? log_word : 0);
  return shape;
}

TranslatedInstruction copy_of(KnownSite& site, uint32_t vector_size) {
  const x86::Instruction& instruction = site.instruction;
  TranslatedInstruction copy{.site = &site,
                             .record = shape_of(instruction, vector_size),
                             .kind = kind_of(instruction),
                             .register_count = static_cast<uint8_t>(instruction.written.size())};
  for (const Register reg : instruction.written)
    if (is_word(reg)) copy.words[copy.word_count++] = reg;
  for (const x86::MemoryOperand& operand : instruction.memory) {
    if (!copy.operand.written) copy.operand = operand;
    copy.reads += operand.read;
    copy.writes += operand.written;
  }
  return copy;
}

bool ends_block(const TranslatedInstruction& copy) {
  // Those that take x86::locate() are replayed by themselves, as blocks of one.
  return copy.site->flow != Flow::next || copy.kind >= TranslatedInstruction::Kind::located;
}

Borrowed borrow(uint16_t unused) {
  const auto take = [&] {
    const Register reg = Register::rax + std::countr_zero(unused);
    unused &= unused - 1;
    return reg;
  };
  return {take(), take(), take()};
}

}  // namespace

void plan_block(Address rip, const SiteFinder& site_at, uint32_t vector_size, Plan& plan) {
  plan.copies.clear();
  plan.relocations.clear();
  uint16_t unused = borrowable;
  bool has_stored = false;
  while (plan.copies.size() < max_block_length) {
    KnownSite* const site = site_at(rip);
    if (!site || !can_copy(site->instruction)) break;
    if (!plan.copies.empty() && (site->traits & stopping_traits)) break;
    // An earlier store of the block may have changed it, which only a new block's check would see.
    if (site->changeable && has_stored) break;
    const TranslatedInstruction copy = copy_of(*site, vector_size);
    if (!plan.copies.empty() && copy.kind >= TranslatedInstruction::Kind::located) break;
    const std::optional<x86::Relocation> relocation = x86::relocation_of(site->instruction);
    if (!relocation) break;
    const uint16_t still_unused = unused & ~relocation->general_registers;
    if (std::popcount(still_unused) < borrowed_count) break;

    unused = still_unused;
    has_stored |= copy.writes > 0;
    plan.relocations.push_back(*relocation);
    if (ends_block(plan.copies.emplace_back(copy))) break;
    rip = site->next_rip();
  }
  plan.borrowed = borrow(unused);
}

}  // namespace ripwalk::tracer::burst
