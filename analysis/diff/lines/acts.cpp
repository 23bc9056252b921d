#include "analysis/diff/lines/acts.h"

#include <algorithm>
#include <ranges>

#include "abi/call_traits.h"
#include "analysis/diff/values/call_inquiry.h"
#include "analysis/machine/number_in.h"

namespace ripwalk::analysis::diff {
namespace {

using Kind = Operation::Kind;
using x86::Operand;

void add_input(Act& act, const Act::Input& input) {
  if (input.reg != Register::rsp && act.input_count < act.all_inputs.size())
    act.all_inputs[act.input_count++] = input;
}

// The part of its register that an operand names.
std::span<const uint8_t> bytes_of(const Operand& operand, std::span<const uint8_t> whole) {
  const auto bytes = whole.subspan(std::min<size_t>(operand.part.offset, whole.size()));
  return bytes.first(std::min<size_t>(operand.size, bytes.size()));
}

Register holder_of(const Argument& argument, const Registers& registers) {
  using enum Register;
  for (const Register reg : {rdi, rsi, rdx, rcx, r8, r9, vector0, vector0 + 1, vector0 + 2})
    if (x86::truncate(number_in(registers.bytes(reg)) ^ argument.value, size_of(argument.type)) ==
        0)
      return reg;
  return end;
}

}  // namespace

Code::Code(const Site& its_site, const Listing& listing)
    : site(&its_site), operation(its_site, listing.modules), line(listing.line_of(its_site)) {
  const ListedFunction* const function = listing.function_of(its_site);
  is_recompiled = function && function->is_recompiled;
  if (!line) return;
  place = digest_of(line->in_a()->src);
  const ListedLine* const other = line->counterpart;
  is_new = is_recompiled && operation.is_work() && other && other->first_run &&
           !other->shapes.contains(operation.shape);
}

bool ActQueue::fill(size_t count) {
  while (acts.size() < count && !has_ended_) {
    if (!lane_.ready()) return false;
    has_ended_ = lane_.ended();
    if (has_ended_) break;
    if (const Step* step = lane_.step())
      add(*step);
    else if (const auto* folded = lane_.event<Folded>(); folded && last_code_)
      add(*folded);
    lane_.pop();
  }
  return true;
}

void ActQueue::add(const Step& step) {
  last_code_ = &codes_.get(*step.site, [&](const Site& site) { return Code(site, listing_); });
  if (last_code_->line || !last_named_ || !step.site->function || step.site->function->src.empty())
    last_named_ = last_code_;
  Act& act = acts.emplace_back();
  act.code = last_code_;
  act.named = last_named_;
  act.step = lane_.number();
  act.depth = step.depth;
  act.key = mix(act.code->place, act.code->operation.family);
  add_inputs(act, step);
  if (step.write_count != 0) {
    act.written = {step.writes().front().address, step.writes().back().range().end};
    act.writes_stack = step.writes().front().on_stack;
  }
  if (step.site->flow == Flow::indirect_jump) blur_jump_table();
  if (act.is(Kind::call))
    act.value = digest_of(abi::plain_name(step.site->target));
  else if (act.code->operation.is_work() && !act.is(Kind::branch))
    add_result(act, step);
}

void ActQueue::add(const Folded& folded) {
  Act& act = acts.emplace_back();
  act.code = last_code_;
  act.named = last_named_;
  act.step = lane_.last_number();
  act.depth = folded.depth;
  act.folded = std::make_shared<Folded>(folded);
  act.key = digest_of(folded.call.name);
  if (folded.resumed) return;
  const std::vector<Argument>& arguments = folded.call.args;
  for (const Argument& argument : arguments) {
    // Without a prototype, the arguments are a guess.
    if (argument.type == ArgumentType::unknown) continue;
    const Digest value = argument.text ? digest_of(*argument.text) : digest(argument.value);
    act.value = mix(act.value, value);
    add_input(act, {holder_of(argument, lane_.registers()), {}, value});
    if (!argument.text) continue;
    add_input(act,
              {.range = range_at({argument.value}, argument.text->size() + 1), .value = value});
    act.reads_static_data |= lane_.process().module_at({argument.value}) != nullptr;
  }
}

// The entries of a switch's table are distances in the code, which change with each build.
void ActQueue::blur_jump_table() {
  constexpr size_t most_steps = 6;
  for (Act& act : acts | std::views::reverse | std::views::drop(1) | std::views::take(most_steps)) {
    if (act.is(Kind::branch)) return;
    if (!act.is(Kind::load) || !act.reads_static_data) continue;
    act.value = some_address;
    act.is_vague = true;
    return;
  }
}

void ActQueue::add_inputs(Act& act, const Step& step) const {
  const Operation& operation = act.code->operation;
  const Registers& registers = lane_.registers();
  for (const x86::RegisterPart& part : operation.semantics.value_inputs) {
    const auto bytes = bytes_of({.size = std::min<uint16_t>(part.size, 8), .part = part},
                                registers.bytes(part.reg));
    add_input(act, {part.reg, {}, operation.is_work() ? digest(bytes) : 0});
  }
  // Flags never count as equal. What set them has been compared.
  if (operation.semantics.flags_read != 0) add_input(act, {Register::rflags, {}, ~listing_.side});
  for (const Access& read : step.reads())
    add_input(act, {.range = read.range(), .value = read.has_value ? digest(read.bytes()) : 0});
  if (!operation.is_work()) return;
  for (const x86::RegisterPart& part : operation.semantics.address_inputs)
    if (is_general(part.reg))
      add_input(act, {part.reg, {}, digest(part.value_in(registers)), /*is_address=*/true});
  act.reads_static_data = step.read_count != 0 && !step.reads().front().on_stack &&
                          lane_.process().module_at(step.reads().front().address);
}

void ActQueue::add_result(Act& act, const Step& step) const {
  const std::vector<Operand>& operands = act.code->operation.semantics.operands;
  if (act.is(Kind::comparison)) {
    for (const Operand& operand : operands) {
      if (operand.kind == Operand::Kind::reg && operand.visible)
        add_value(act, bytes_of(operand, lane_.registers().bytes(operand.part.reg)));
      else if (operand.kind == Operand::Kind::immediate)
        add_value(act, Datum{operand.value}.bytes(std::min<size_t>(operand.size, 8)));
    }
    for (const Access& read : step.reads())
      if (read.has_value) add_value(act, read.bytes());
    return;
  }
  for (const Access& write : step.writes())
    if (write.has_value) add_value(act, write.bytes());
  if (act.is(Kind::store)) {
    act.value = mix(act.value, digest_of_place(act.written.start));
    act.is_vague |= act.writes_stack;
    return;
  }
  for (const Operand& operand : operands)
    for (const RegisterValue& value : step.registers())
      if (operand.kind == Operand::Kind::reg && operand.written && operand.part.reg == value.reg)
        add_value(act, bytes_of(operand, value.bytes()));
}

// A sum, since a compiler may swap the operands of a comparison.
void ActQueue::add_value(Act& act, std::span<const uint8_t> bytes) const {
  const Digest value = digest(bytes);
  act.value += mix(0, value);
  act.is_vague |= value == some_address;
  if (act.shown.size == 0 || act.is(Kind::comparison))
    act.shown = {number_in(bytes), static_cast<uint32_t>(std::min<size_t>(bytes.size(), 8))};
}

Digest ActQueue::digest(uint64_t word) const {
  constexpr uint64_t lowest_address = 1 << 16;
  constexpr uint64_t highest_address = uint64_t{1} << 47;
  if (word < lowest_address || word > highest_address) return word;
  const ProcessState& process = lane_.process();
  if (const Region* region = process.region_at({word}))
    return region->kind == Region::Kind::heap ? mix(some_address, word - region->range.start.value)
                                              : some_address;
  return process.module_at({word}) || process.mappings.overlaps(range_at({word}, 1)) ? some_address
                                                                                     : word;
}

Digest ActQueue::digest(std::span<const uint8_t> bytes) const {
  Digest all = digest(number_in(bytes));
  for (size_t at = 8; at < bytes.size(); at += 8)
    all = mix(all, digest(number_in(bytes.subspan(at))));
  return all;
}

// A global is known in both traces once it is accessed. Its name may have been changed.
Digest ActQueue::digest_of_place(Address address) const {
  const Global* const global = lane_.process().global_at(address);
  return global ? address - global->address : digest(address.value);
}

}  // namespace ripwalk::analysis::diff
