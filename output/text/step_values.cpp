#include "output/text/step_values.h"

#include <algorithm>
#include <bit>

namespace ripwalk::output {
namespace {

using analysis::ThreadState;
using x86::Operand;
using Bytes = std::span<const uint8_t>;

// The bits of the same number as a double, unless that would round it.
std::optional<uint64_t> as_double(Bytes x87) {
  const long double value = x87_number_in(x87);
  const auto narrow = static_cast<double>(value);
  return narrow == value ? std::optional(std::bit_cast<uint64_t>(narrow)) : std::nullopt;
}

std::optional<uint64_t> first_value(std::span<const Access> accesses) {
  if (accesses.empty() || !accesses[0].has_value || accesses[0].size > 8) return std::nullopt;
  return accesses[0].value.word;
}

std::optional<uint64_t> value_after(const Operand& operand, const Step& step) {
  if (operand.kind == Operand::Kind::memory) return first_value(step.writes());
  const RegisterValue* const value = written_value(step, operand.part.reg);
  return value ? std::optional(number_in(part_in(value->bytes(), operand.part))) : std::nullopt;
}

}  // namespace

const RegisterValue* written_value(const Step& step, Register reg) {
  const auto values = step.registers();
  const auto found = std::ranges::find(values, reg, &RegisterValue::reg);
  return found == values.end() ? nullptr : &*found;
}

Bytes part_in(Bytes whole, const x86::RegisterPart& part) {
  return whole.size() < size_t{part.offset} + part.size ? Bytes()
                                                        : whole.subspan(part.offset, part.size);
}

Bytes old_bytes(const ThreadState& before, const x86::RegisterPart& part) {
  if (!before.registers.present[index_of(part.reg)]) return {};
  return part_in(before.registers.values.bytes(part.reg), part);
}

std::optional<uint64_t> value_before(const Operand& operand, const Step& step,
                                     const ThreadState& before) {
  if (operand.kind == Operand::Kind::memory) return first_value(step.reads());
  if (operand.kind != Operand::Kind::reg) return operand.value;
  const Bytes bytes = old_bytes(before, operand.part);
  if (bytes.empty()) return std::nullopt;
  return bytes.size() == x87_size ? as_double(bytes)
                                  : x86::truncate(number_in(bytes), operand.size);
}

Comparison comparison_by(const RemarkPlan& plan, const Step& step, const ThreadState& before) {
  const RegisterValue* const written = written_value(step, Register::rflags);
  const uint64_t rflags = written ? written->value.word : 0;
  if (plan.comparison == Comparison::Kind::none) return {.rflags = rflags};
  const Operand& first = plan.operands[0];
  const auto left = plan.comparison == Comparison::Kind::result ? value_after(first, step)
                                                                : value_before(first, step, before);
  const auto right = plan.operands.size() > 1 ? value_before(plan.operands[1], step, before) : 0;
  if (!left || !right) return {.rflags = rflags};
  return {plan.comparison, static_cast<uint8_t>(std::min<uint16_t>(first.size, 8)), *left, *right,
          rflags};
}

}  // namespace ripwalk::output
