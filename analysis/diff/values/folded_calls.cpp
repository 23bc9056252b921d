#include "analysis/diff/values/folded_calls.h"

#include <algorithm>

#include "analysis/diff/evidence.h"

namespace ripwalk::analysis::diff {
namespace {

using Role = ValuePair::Role;

constexpr uint64_t usual_object_size = 64;
constexpr uint64_t largest_object_size = 1 << 20;

AddressRange object_behind(const Argument& pointer, const Call& call, const ThreadCursor& lane) {
  const Address start{pointer.value};
  if (pointer.text) return range_at(start, pointer.text->size() + 1);
  const CallStack& calls = lane.thread().calls;
  if (const PlacedVariable local = calls.variable_at(start, Site(), lane.registers()))
    return {start, local.range.end};
  uint64_t size = 0;
  for (const Argument& other : call.args)
    if (other.type == ArgumentType::size) size = size == 0 ? other.value : size * other.value;
  return range_at(start, size == 0 ? usual_object_size : std::min(size, largest_object_size));
}

// Of the first three, for a call that is about to run. The System V psABIs say where they are.
std::array<uint64_t, 3> arguments_at_entry(const ThreadCursor& lane, Address cfa) {
  const Registers& registers = lane.registers();
  if (lane.process().architecture == Architecture::x86_64)
    return {registers[Register::rdi], registers[Register::rsi], registers[Register::rdx]};
  const auto words = lane.process().memory.read_value<std::array<uint32_t, 3>>(cfa).value_or(
      std::array<uint32_t, 3>{});
  return {words[0], words[1], words[2]};
}

// Through a pointer, memcpy is a variant for the CPU, which a stripped library doesn't name and
// no prototype describes. It is known by what it does: it fills just the bytes that it is told to,
// and returns one end of them.
std::optional<Copy> copy_made_in(const Folded& folded, const ThreadCursor& lane) {
  if (folded.ending != Folded::Ending::returned || folded.resumed) return std::nullopt;
  if (const auto copy = copy_made_by(folded.call)) return copy;
  if (folded.writes.size() != 1 || !folded.call.result ||
      folded.call.result->type != ArgumentType::unknown)
    return std::nullopt;
  const auto [to, from, size] = arguments_at_entry(lane, folded.cfa);
  const uint64_t result = folded.call.result->value;
  if (folded.writes[0] != range_at({to}, size) || (result != to && result != to + size) ||
      lane.process().kind_of({from}) == AddressKind::unknown)
    return std::nullopt;
  return Copy{range_at({from}, size), {to}};
}

bool may_hold_result(Register reg) {
  using enum Register;
  return reg == rax || reg == rdx || reg == vector0 || reg == vector0 + 1 || reg == st0;
}

}  // namespace

void FoldedCallComparer::compare(uint64_t place) {
  const Both<const Folded*> folded = {lanes_[0]->event<Folded>(), lanes_[1]->event<Folded>()};
  CallInquiry inquiry(lanes_, labels_, {&folded[0]->call, &folded[1]->call});
  inquiry.compare_arguments();
  if (folded[0]->resumed) {
    inquiry.forget_arguments();
    add_callback_results(inquiry, *folded[0]);
  }
  add_hidden_inputs(inquiry, *folded[0]);
  const std::optional<Copy> copy = common_copy(folded);
  const Both<std::string_view> copied =
      copy ? labels_.layout().argument_texts(copy->from) : Both<std::string_view>();
  if (copied[0] != copied[1])
    inquiry.add_own_input(
        {Role::argv, string_values(copied), {}, *labels_.layout().argument_at(copy->from.start)});
  if (folded[0]->ending == folded[1]->ending) compare_traffic(inquiry);
  inquiry.compare_results();
  inquiry.note(findings_, place, {lanes_[0]->last_number(), lanes_[1]->last_number()});

  last_cause_ = inquiry.label();
  labels_.forget_stack_below(folded[0]->cfa);
  if (copy)
    labels_.note_copy(*copy);
  else
    label_writes(inquiry, folded);
  if (copied[0] != copied[1]) labels_.note_write(range_at(copy->to, copied[0].size()), last_cause_);
  label_registers(inquiry.label(), folded);
  inquiry.label_result();
  awaited_callbacks_ -= folded[0]->resumed && awaited_callbacks_ != 0;
  awaited_callbacks_ += folded[0]->ending == Folded::Ending::callback;
}

void FoldedCallComparer::add_callback_results(CallInquiry& inquiry, const Folded& folded) {
  constexpr uint64_t eax = 0xf;
  const Label returned = labels_.of_register(Register::rax, eax).value_or(Label::unseen);
  if (returned != leftover) callback_results_ = std::max(callback_results_, returned);
  inquiry.add_input(callback_results_);
  if (folded.ending != Folded::Ending::callback) callback_results_ = Label::unseen;
}

// What a folded call reads isn't recorded. Its pointers are a guide, and so are its writes, since a
// library keeps its state there: rand() follows srand().
void FoldedCallComparer::add_hidden_inputs(CallInquiry& inquiry, const Folded& folded) {
  if (const std::optional<Noise> noise = noise_from(folded.call.name)) {
    // What getrandom() gave is in its system call, and may well be equal.
    if (folded.call.name != "getrandom" || lanes_[0]->traffic().noisy_input.size == 0)
      inquiry.add_input(label_of(*noise));
    return;
  }
  ShadowMemory& memory = labels_.process().memory;
  for (const Argument& argument : folded.call.args)
    if (may_be_pointer(argument.type))
      inquiry.add_memory_input(memory.highest(object_behind(argument, folded.call, *lanes_[0])));
  for (const AddressRange range : folded.writes)
    if (!lanes_[0]->thread().calls.home().overlaps(range))
      inquiry.add_memory_input(memory.highest(range));
}

void FoldedCallComparer::compare_traffic(CallInquiry& inquiry) {
  const KernelTraffic& a = lanes_[0]->traffic();
  const KernelTraffic& b = lanes_[1]->traffic();
  if (a.noisy_input != b.noisy_input) inquiry.add_input(label_of(std::max(a.noise, b.noise)));
  if (a.input != b.input)
    inquiry.add_incoming_data(Label::unseen, {Role::input, stream_values({&a.input, &b.input})});
  if (a.output == b.output) return;
  Label label = inquiry.inputs();
  for (const AddressRange buffer : a.output.buffers)
    label = std::max(label, labels_.process().memory.highest(buffer));
  inquiry.add_difference(label, {Role::output, stream_values({&a.output, &b.output})});
}

// Such a value is no leftover. A call without a prototype may return a floating-point number, and
// one that was made by `ret`, as in a retpoline, looks like the rest of a call that never began.
bool FoldedCallComparer::may_hold_unknown_result(Register reg, const Folded& folded) const {
  if (folded.ending != Folded::Ending::returned) return false;
  if (folded.call.result)
    return reg == Register::vector0 && folded.call.result->type == ArgumentType::unknown;
  return (reg == Register::rax || reg == Register::vector0) && folded.resumed &&
         awaited_callbacks_ == 0;
}

// Those that a return leaves are leftovers, unless they may hold a result. At a callback or after
// a jump, the library may hand back any value of the program's.
void FoldedCallComparer::label_registers(Label cause, const Both<const Folded*>& folded) {
  const RegisterSet changed = folded[0]->registers.present | folded[1]->registers.present;
  const bool is_plain_return = folded[0]->ending == Folded::Ending::returned && !folded[0]->resumed;
  for (Register reg = Register::rax; reg != Register::end; reg = reg + 1) {
    if (!changed[index_of(reg)]) continue;
    const auto value = [&](size_t side) {
      const RegisterSubset& after = folded[side]->registers;
      return number_in(
          (after.present[index_of(reg)] ? after.values : lanes_[side]->registers()).bytes(reg));
    };
    const Both<uint64_t> values = {value(0), value(1)};
    Label label = Label::unseen;
    if (is_general(reg) && values[0] != values[1]) {
      label = labels_.recognise(values);
      if (!is_explained(label) && !is_plain_return) label = labels_.run().recall(values);
    }
    if (!is_explained(label) && may_hold_unknown_result(reg, *folded[0]))
      label = cause;
    else if (!is_explained(label))
      label = !is_plain_return || may_hold_result(reg) ? std::max(cause, leftover) : leftover;
    labels_[reg] = label;
  }
}

// A's copy, if B makes the same.
std::optional<Copy> FoldedCallComparer::common_copy(const Both<const Folded*>& folded) {
  const std::optional<Copy> a = copy_made_in(*folded[0], *lanes_[0]);
  const std::optional<Copy> b = a ? copy_made_in(*folded[1], *lanes_[1]) : std::nullopt;
  const auto are_alike = [&](Address in_a, Address in_b) {
    return in_a == in_b || labels_.are_same_pointer({in_a.value, in_b.value});
  };
  const bool is_common = b && a->from.size() == b->from.size() &&
                         are_alike(a->from.start, b->from.start) && are_alike(a->to, b->to);
  return is_common ? a : std::nullopt;
}

void FoldedCallComparer::label_writes(CallInquiry& inquiry, const Both<const Folded*>& folded) {
  const Call& call = folded[0]->call;
  const Label label = std::max(inquiry.label(), Label::written);
  for (const AddressRange range : folded[0]->writes) labels_.note_write(range, label);
  if (is_explained(label))
    for (const AddressRange range : folded[1]->writes)
      labels_.note_write(range_at(labels_.layout().in_a(range.start), range.size()), label);
  // The trace may lack these writes, if the vDSO made them.
  const abi::CallTraits& traits = abi::traits_of(call.name);
  if (traits.has(abi::CallTraits::fills_buffer))
    labels_.note_write(range_at({argument(call, 0)}, argument(call, 1)), label);
  inquiry.apply(lanes_[0]->traffic().marks);
  // New memory starts with the allocator's own links.
  if (call.result && traits.has(abi::CallTraits::leaves_unset))
    labels_.note_write(
        range_at({call.result->value}, std::min(abi::allocated_size(call), usual_object_size)),
        leftover);
}

}  // namespace ripwalk::analysis::diff
