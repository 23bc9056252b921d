#include "x86/locate.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "x86/conditions.h"
#include "x86/operands.h"
#include "x86/state_area.h"

namespace ripwalk::x86 {
namespace {

using Rule = Selection::Rule;

uint64_t counter(const Instruction& instruction, uint64_t rcx) {
  return truncate(rcx, instruction.address_size);
}

void add(const MemoryOperand& operand, Address start, uint64_t size, Footprint& into) {
  if (size == 0) return;
  if (operand.read) into.reads.push_back({start, start + size});
  if (operand.written) into.writes.push_back({start, start + size});
}

void add_element(const MemoryOperand& operand, Address start, Footprint& into) {
  append_range(operand.written ? into.writes : into.reads, start, operand.selection.element_size);
}

Address displaced(MemoryOperand operand, uint64_t offset, const Registers& before) {
  operand.displacement += offset;
  return effective_address(operand, before);
}

uint64_t active_lanes(const Selection& selection, const Registers& registers) {
  if (is_word(selection.selector)) return registers[selection.selector] & low_bits(selection.lanes);
  const auto signs =
      registers.bytes(is_vector(selection.selector) ? selection.selector
                                                    : holder_of_mmx(selection.selector, registers));
  uint64_t lanes = 0;
  for (size_t lane = 0; lane < selection.lanes; ++lane) {
    const size_t top_byte = (lane + 1) * selection.element_size - 1;
    if (top_byte < signs.size() && signs[top_byte] & 0x80) lanes |= uint64_t{1} << lane;
  }
  return lanes;
}

void add_masked(const MemoryOperand& operand, const Registers& before, Footprint& into) {
  const Selection& selection = operand.selection;
  const uint32_t count = operand.size / selection.element_size;
  // The lanes of a broadcast share their elements.
  uint64_t elements = 0;
  for (uint64_t lanes = active_lanes(selection, before); lanes; lanes &= lanes - 1)
    elements |= uint64_t{1} << std::countr_zero(lanes) % count;
  const Address first = effective_address(operand, before);
  for (; elements; elements &= elements - 1)
    add_element(operand, first + std::countr_zero(elements) * selection.element_size, into);
}

void add_gathered(const MemoryOperand& operand, uint64_t lanes, const Registers& before,
                  Footprint& into) {
  const Selection& selection = operand.selection;
  const uint8_t* const indices = before.bytes(selection.indices).data();
  for (; lanes; lanes &= lanes - 1) {
    uint64_t index = 0;
    std::memcpy(&index, indices + std::countr_zero(lanes) * selection.index_size,
                selection.index_size);
    const uint64_t offset = sign_extend(index, selection.index_size) * uint64_t{operand.scale};
    add_element(operand, displaced(operand, offset, before), into);
  }
}

// A count may be far larger than what runs: strlen by `repne scasb` starts from -1.
void add_repeated(const Instruction& rep, uint64_t iterations, const Registers& before,
                  Footprint& into) {
  const bool backwards = (before[Register::rflags] & flag::direction) != 0;
  for (const MemoryOperand& operand : rep.memory) {
    const Address first = effective_address(operand, before);
    const uint64_t room = backwards ? first.value + operand.size : ~first.value;
    const uint64_t size = std::min(iterations, room / operand.size) * operand.size;
    add(operand, backwards ? first + operand.size - size : first, size, into);
  }
}

void add_operand(const MemoryOperand& operand, const Registers& before, const MemoryReader& memory,
                 Footprint& into) {
  const Selection& selection = operand.selection;
  const Address address = effective_address(operand, before);
  switch (selection.rule) {
    case Rule::all: return add(operand, address, operand.size, into);
    case Rule::masked: return add_masked(operand, before, into);
    case Rule::packed:
      return add(operand, address,
                 std::popcount(active_lanes(selection, before)) * selection.element_size, into);
    case Rule::gathered:
      return add_gathered(operand, active_lanes(selection, before), before, into);
    case Rule::table_entry:
      return add(operand, displaced(operand, before[Register::rax] & 0xff, before), 1, into);
    case Rule::bit_string: {
      const int64_t byte = sign_extend(before[selection.selector], operand.size) >> 3;
      const uint64_t offset = byte & -int64_t{operand.size};
      return add(operand, displaced(operand, offset, before), operand.size, into);
    }
    case Rule::cache_line:
      return add(operand, {address.value & -uint64_t{operand.size}}, operand.size, into);
    case Rule::saved_state:
    case Rule::compacted_state:
    case Rule::restored_state: return locate_state_area(operand, before, memory, into);
    case Rule::tile_rows: return;
  }
}

void clear(Footprint& footprint) {
  footprint.reads.clear();
  footprint.writes.clear();
}

}  // namespace

void locate(const Instruction& instruction, const Registers& before, const MemoryReader& memory,
            Footprint& into) {
  clear(into);
  if (instruction.quirk == Quirk::rep)
    return add_repeated(instruction, counter(instruction, before[Register::rcx]), before, into);
  for (const MemoryOperand& operand : instruction.memory)
    add_operand(operand, before, memory, into);
}

void locate_done(const Instruction& instruction, const Registers& before, const Registers& after,
                 Footprint& into) {
  if (instruction.quirk == Quirk::tile) return;
  clear(into);
  if (instruction.quirk == Quirk::rep)
    return add_repeated(instruction, iterations_done(instruction, before, after), before, into);
  if (instruction.quirk != Quirk::gather) return;
  // A gather clears each lane of its mask as it goes.
  const MemoryOperand& operand = instruction.memory.front();
  const uint64_t done =
      active_lanes(operand.selection, before) & ~active_lanes(operand.selection, after);
  add_gathered(operand, done, before, into);
}

uint64_t iterations_done(const Instruction& rep, const Registers& before, const Registers& after) {
  return counter(rep, before[Register::rcx] - after[Register::rcx]);
}

bool is_taken(const Instruction& instruction, const Registers& before) {
  const uint64_t rflags = before[Register::rflags];
  const uint64_t count = counter(instruction, before[Register::rcx]);
  switch (*instruction.condition) {
    case Condition::count_zero: return count == 0;
    case Condition::loop: return count != 1;
    case Condition::loop_equal: return count != 1 && holds(Condition::equal, rflags);
    case Condition::loop_not_equal: return count != 1 && holds(Condition::not_equal, rflags);
    default: return holds(*instruction.condition, rflags);
  }
}

}  // namespace ripwalk::x86
