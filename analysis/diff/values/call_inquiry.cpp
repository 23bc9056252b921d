#include "analysis/diff/values/call_inquiry.h"

#include <algorithm>

#include "analysis/diff/evidence.h"
#include "analysis/diff/own_path.h"
#include "x86/bits.h"

namespace ripwalk::analysis::diff {
namespace {

constexpr size_t most_values = 8;

bool prints_pointer(const Call& call) {
  return call.name.ends_with("(void const*)") ||
         std::ranges::any_of(call.args, [](const Argument& argument) {
           return argument.text && argument.text->find("%p") != std::string::npos;
         });
}

}  // namespace

uint32_t size_of(ArgumentType type) {
  if (type == ArgumentType::character) return 1;
  return type == ArgumentType::int32 || type == ArgumentType::float32 ? 4 : 8;
}

bool strings_differ(const Argument& a, const Argument& b) {
  if (!a.text || !b.text) return false;
  const bool a_may_go_on = a.text_cut && b.text->starts_with(*a.text);
  const bool b_may_go_on = b.text_cut && a.text->starts_with(*b.text);
  return *a.text != *b.text && !a_may_go_on && !b_may_go_on;
}

void CallInquiry::compare_arguments() {
  for (size_t i = 0; i < std::min(calls_[0]->args.size(), calls_[1]->args.size()); ++i) {
    const Argument& a = calls_[0]->args[i];
    const Argument& b = calls_[1]->args[i];
    std::optional<Label> label;
    if (a.value != b.value) label = argument_label({a.value, b.value}, a.type);
    const bool is_same_place = !label || (*label == moved && may_be_pointer(a.type));
    if (is_same_place && strings_differ(a, b)) {
      label = differ_only_in_own_path({*a.text, *b.text}, headers_of(lanes_))
                  ? moved
                  : labels_.process().memory.highest(range_at({a.value}, a.text->size() + 1));
    } else if (!label || (is_same_place && !prints_pointer(*calls_[0]))) {
      seen_.add(label);
      continue;
    }
    if (*label != leftover) add_input(*label);
    add_difference(*label,
                   {ValuePair::Role::argument, argument_values({&a, &b}, lanes_), {}, i + 1});
  }
}

void CallInquiry::forget_arguments() {
  seen_ = {};
  values_.clear();
  has_own_cause_ = false;
}

// It is found by its values, in whichever register carries it, or else it was passed on the stack.
Label CallInquiry::argument_label(Both<uint64_t> values, ArgumentType type) {
  if (labels_.are_same_pointer(values)) return moved;
  using enum Register;
  for (const Register reg :
       {rdi, rsi, rdx, rcx, r8, r9, r10, rbx, rbp, rax, vector0, vector0 + 1, vector0 + 2,
        vector0 + 3, vector0 + 4, vector0 + 5, vector0 + 6, vector0 + 7}) {
    const auto holds_it = [&](size_t side) {
      const uint64_t held = number_in(lanes_[side]->registers().bytes(reg));
      return x86::truncate(held ^ values[side], size_of(type)) == 0;
    };
    if (holds_it(0) && holds_it(1)) return labels_[reg];
  }
  return std::max(labels_.run().recall(values), labels_.recognise(values));
}

void CallInquiry::add_difference(Label label, ValuePair values) {
  seen_.add(label);
  has_own_cause_ |= !is_explained(label);
  if (label != moved && values_.size() < most_values) values_.push_back(std::move(values));
}

void CallInquiry::add_own_input(ValuePair values) {
  source_ = {Source::Kind::argv, {}, values.number};
  add_difference(Label::unseen, std::move(values));
}

void CallInquiry::add_incoming_data(Label label, ValuePair values) {
  took_other_data_ |= !noise_of(label);
  add_difference(label, std::move(values));
}

void CallInquiry::compare_results() {
  const Call& call = *calls_[0];
  const std::optional<Argument>& a = call.result;
  const std::optional<Argument>& b = calls_[1]->result;
  if (!a || !b) return;
  const Both<uint64_t> values = {a->value, b->value};
  const bool allocates = abi::traits_of(call.name).has(abi::CallTraits::allocates) &&
                         call.error == calls_[1]->error && (values[0] == 0) == (values[1] == 0);
  if (allocates) labels_.note_allocation({Address{values[0]}, Address{values[1]}}, call);
  if (values[0] == values[1]) return;

  if (allocates || labels_.are_same_pointer(values))
    result_ = moved;
  else if (took_other_data_)
    result_ = Label::unseen;
  else if (labels_.run().are_ids(values))
    result_ = label_of(Noise::process_id);
  else
    result_ = is_explained(inputs_) ? inputs_ : labels_.recognise(values);
  add_difference(*result_, {ValuePair::Role::result, argument_values({&*a, &*b}, lanes_)});
}

void CallInquiry::note(Findings& findings, uint64_t place, Both<uint64_t> steps) {
  label_ = inputs_;
  if (noise_of(inputs_) && !noise_from(calls_[0]->name)) findings.note_noise_in_call();
  if (!seen_.any()) return;
  const Findings::Mismatch mismatch{Level::data, place, steps,
                                    has_own_cause_ ? Label::unseen : seen_.label(),
                                    /*is_origin=*/true};
  const Label noted = findings.note(mismatch, [&](Findings::Entry& entry) {
    place_at_heads(entry.difference, lanes_);
    entry.difference.call = calls_[0]->name;
    entry.difference.values = std::move(values_);
    entry.source = source_.value_or(Source{Source::Kind::call, calls_[0]->name});
  });
  if (is_real(noted)) label_ = noted;
}

void CallInquiry::label_result() {
  const std::optional<Argument>& result = calls_[0]->result;
  if (!result) return;
  // Where the results are equal, only unused bits of their register can differ.
  const Label label = !result_ ? leftover : noise_of(*result_) ? *result_ : label_;
  if (result->type == ArgumentType::float32 || result->type == ArgumentType::float64)
    labels_[Register::vector0] = labels_[Register::st0] = label;
  else
    labels_[Register::rax] = label;
  if (!result_) return;
  const Both<uint64_t> values = {result->value, calls_[1]->result->value};
  labels_.run().remember(values, label);
  if (noise_from(calls_[0]->name) == Noise::process_id) labels_.run().remember_ids(values);
}

void CallInquiry::apply(const std::vector<Mark>& marks) {
  if (is_real(label_)) return;
  for (const Mark& mark : marks)
    labels_.note_write(mark.range, mark.noise ? label_of(*mark.noise) : Label::written);
}

}  // namespace ripwalk::analysis::diff
