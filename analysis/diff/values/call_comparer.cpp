#include "analysis/diff/values/call_comparer.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/diff/wording.h"
#include "x86/bits.h"

namespace ripwalk::analysis::diff {
namespace {

constexpr uint64_t usual_object_size = 64;
constexpr uint64_t largest_object_size = 1 << 20;

bool is_pointer(ArgumentType type) {
  return type == ArgumentType::pointer || type == ArgumentType::string;
}

bool may_be_pointer(ArgumentType type) { return is_pointer(type) || type == ArgumentType::unknown; }

bool prints_pointer(const Call& call) {
  return call.name.ends_with("(void const*)") ||
         std::ranges::any_of(call.args, [](const Argument& argument) {
           return argument.text && argument.text->find("%p") != std::string::npos;
         });
}

AddressRange object_behind(const Argument& pointer, const Call& call, const Lane& lane) {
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

// Whatever lies near a pointer may be among these, and a call hardly depends on it.
Label unless_incidental(Label label) {
  return label <= label_of(Noise::pointer_guard) ? Label::unseen : label;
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

void CallComparer::compare_system_calls(uint64_t place) {
  const Both<const Step*> steps = {lanes_[0]->step(), lanes_[1]->step()};
  Inquiry inquiry{{steps[0]->syscall(), steps[1]->syscall()}};
  const Call& call = *inquiry.calls[0];
  const auto source = lanes_[0]->files().follow(lanes_[0]->process().number, call);
  compare_arguments(inquiry);
  if (source) inquiry.inputs = std::max(inquiry.inputs, label_of(*source));

  for (size_t i = 0; i < std::min(steps[0]->read_count, steps[1]->read_count); ++i) {
    const Both<const Access*> reads = {&steps[0]->reads()[i], &steps[1]->reads()[i]};
    if (!reads[0]->has_value || !reads[1]->has_value ||
        std::ranges::equal(reads[0]->bytes(), reads[1]->bytes()))
      continue;
    const Label label =
        reads[0]->size == reads[1]->size ? labels_.of_read(reads, *steps[0]->site) : inquiry.inputs;
    inquiry.inputs = std::max(inquiry.inputs, unless_incidental(label));
    add_seen(inquiry, label, "data",
             [&] { return bytes_text({reads[0]->bytes(), reads[1]->bytes()}, lanes_); });
  }
  const std::vector<Mark> marks = compare_filled_buffers(inquiry, steps);
  const std::optional<Label> result = compare_results(inquiry);
  note(inquiry, place);

  const Label filled = inquiry.seen.any() ? inquiry.label : Label::written;
  for (const Access& write : steps[0]->writes())
    labels_.note_write(write, std::max(filled, Label::written));
  apply(marks, inquiry);
  // The instruction itself leaves rip and rflags in these.
  for (const RegisterValue& value : steps[0]->registers())
    labels_[value.reg] = value.reg == Register::r11 ? leftover : moved;
  label_result(inquiry, result);
}

std::vector<Mark> CallComparer::compare_filled_buffers(Inquiry& inquiry,
                                                       const Both<const Step*>& steps) {
  std::vector<Mark> marks;
  for (size_t i = 0; i < std::min(steps[0]->write_count, steps[1]->write_count); ++i) {
    const Both<const Access*> writes = {&steps[0]->writes()[i], &steps[1]->writes()[i]};
    if (!writes[0]->has_value || !writes[1]->has_value ||
        std::ranges::equal(writes[0]->bytes(), writes[1]->bytes()))
      continue;
    Label label = inquiry.inputs;
    if (!is_explained(label) && writes[0]->size == writes[1]->size) {
      labels_.note_write(*writes[0], Label::written);
      add_kernel_marks(*inquiry.calls[0], writes[0]->range(), marks);
      apply(marks, inquiry);
      label = labels_.of_read(writes, *steps[0]->site);
    }
    inquiry.makes_value |= !noise_of(label);
    add_seen(inquiry, label, "data",
             [&] { return bytes_text({writes[0]->bytes(), writes[1]->bytes()}, lanes_); });
  }
  return marks;
}

void CallComparer::compare_folded_calls(uint64_t place) {
  const Both<const Folded*> folded = {lanes_[0]->event<Folded>(), lanes_[1]->event<Folded>()};
  Inquiry inquiry{{&folded[0]->call, &folded[1]->call}};
  compare_arguments(inquiry);
  if (folded[0]->resumed) {
    const Label returned = labels_.of_register(Register::rax, 0xf).value_or(Label::unseen);
    if (returned != leftover) callback_results_ = std::max(callback_results_, returned);
    inquiry = {inquiry.calls,
               std::max(inquiry.inputs, callback_results_)};  // the arguments have been reported
    if (folded[0]->ending != Folded::Ending::callback) callback_results_ = Label::unseen;
  }
  const std::optional<Noise> source = noise_from(folded[0]->call.name);
  // What getrandom() gave is in its system call, and may well be equal.
  const bool is_shown =
      folded[0]->call.name == "getrandom" && lanes_[0]->traffic().noisy_input.size != 0;
  if (!source)
    look_at_memory(inquiry, *folded[0]);
  else if (!is_shown)
    inquiry.inputs = std::max(inquiry.inputs, label_of(*source));
  if (folded[0]->ending == folded[1]->ending) compare_traffic(inquiry);
  const std::optional<Label> result = compare_results(inquiry);
  note(inquiry, place);

  last_cause_ = inquiry.label;
  label_writes(inquiry, folded);
  label_registers(inquiry, folded);
  label_result(inquiry, result);
}

void CallComparer::compare_arguments(Inquiry& inquiry) {
  const Both<const Call*> calls = inquiry.calls;
  for (size_t i = 0; i < std::min(calls[0]->args.size(), calls[1]->args.size()); ++i) {
    const Argument& a = calls[0]->args[i];
    const Argument& b = calls[1]->args[i];
    std::optional<Label> label;
    if (a.value != b.value) label = argument_label({a.value, b.value}, a.type);
    const bool is_same_place = !label || (*label == moved && may_be_pointer(a.type));
    if (is_same_place && strings_differ(a, b)) {
      label = labels_.process().memory.highest(range_at({a.value}, a.text->size() + 1));
    } else if (is_same_place && !prints_pointer(*calls[0])) {
      inquiry.seen.add(label);
      continue;
    }
    if (!label) continue;
    inquiry.has_odd_argument = true;
    if (*label != leftover) inquiry.inputs = std::max(inquiry.inputs, *label);
    add_seen(inquiry, *label, fmt::format("argument {}", i + 1),
             [&] { return argument_texts({&a, &b}, lanes_); });
  }
}

// It is found by its values, in whichever register carries it, or else it was passed on the stack.
Label CallComparer::argument_label(Both<uint64_t> values, ArgumentType type) {
  if (labels_.are_same_pointer(values)) return moved;
  using enum Register;
  for (const Register reg :
       {rdi, rsi, rdx, rcx, r8, r9, r10, rbx, rbp, rax, vector0, vector0 + 1, vector0 + 2,
        vector0 + 3, vector0 + 4, vector0 + 5, vector0 + 6, vector0 + 7}) {
    const auto holds_it = [&](size_t side) {
      const uint64_t held = first_word(lanes_[side]->registers().bytes(reg));
      return x86::truncate(held ^ values[side], size_of(type)) == 0;
    };
    if (holds_it(0) && holds_it(1)) return labels_[reg];
  }
  return std::max(labels_.run().recall(values), labels_.recognise(values));
}

// What a folded call reads isn't recorded. Its pointers are a guide, and so are its writes, since a
// library keeps its state there: rand() follows srand().
void CallComparer::look_at_memory(Inquiry& inquiry, const Folded& folded) {
  const auto look_at = [&](AddressRange range) {
    inquiry.inputs =
        std::max(inquiry.inputs, unless_incidental(labels_.process().memory.highest(range)));
  };
  for (const Argument& argument : folded.call.args)
    if (may_be_pointer(argument.type)) look_at(object_behind(argument, folded.call, *lanes_[0]));
  for (const AddressRange range : folded.writes)
    if (!lanes_[0]->thread().calls.home().overlaps(range)) look_at(range);
}

void CallComparer::compare_traffic(Inquiry& inquiry) {
  const KernelTraffic& a = lanes_[0]->traffic();
  const KernelTraffic& b = lanes_[1]->traffic();
  if (a.noisy_input != b.noisy_input)
    inquiry.inputs = std::max(inquiry.inputs, label_of(std::max(a.noise, b.noise)));
  if (a.input != b.input) {
    inquiry.makes_value = true;
    add_seen(inquiry, Label::unseen, "input", [&] { return stream_text({&a.input, &b.input}); });
  }
  if (a.output == b.output) return;
  Label label = inquiry.inputs;
  for (const AddressRange buffer : a.output.buffers)
    label = std::max(label, labels_.process().memory.highest(buffer));
  add_seen(inquiry, label, "output", [&] { return stream_text({&a.output, &b.output}); });
}

std::optional<Label> CallComparer::compare_results(Inquiry& inquiry) {
  const Call& call = *inquiry.calls[0];
  const std::optional<Argument>& a = call.result;
  const std::optional<Argument>& b = inquiry.calls[1]->result;
  if (!a || !b) return std::nullopt;
  const Both<uint64_t> values = {a->value, b->value};
  const bool allocates = is_allocator(call.name) && call.error == inquiry.calls[1]->error &&
                         (values[0] == 0) == (values[1] == 0);
  if (allocates)
    labels_.layout().pair_allocation({Address{values[0]}, Address{values[1]}},
                                     allocated_size(call));
  if (values[0] == values[1]) return std::nullopt;

  Label label = allocates || labels_.are_same_pointer(values) ? moved : inquiry.inputs;
  if (labels_.run().are_ids(values)) label = label_of(Noise::process_id);
  if (!is_explained(label)) label = labels_.recognise(values);
  if (inquiry.makes_value && label != moved) label = Label::unseen;
  inquiry.makes_value |= !noise_of(label);
  add_seen(inquiry, label, "result", [&] { return argument_texts({&*a, &*b}, lanes_); });
  return label;
}

void CallComparer::add_seen(Inquiry& inquiry, Label label, std::string name,
                            const auto& make_texts) {
  constexpr size_t most_values = 8;
  inquiry.seen.add(label);
  inquiry.has_own_cause |= !is_explained(label);
  if (label != moved && inquiry.values.size() < most_values)
    inquiry.values.push_back({std::move(name), make_texts()});
}

void CallComparer::note(Inquiry& inquiry, uint64_t place) {
  inquiry.label = inquiry.inputs;
  if (!inquiry.seen.any()) return;
  const bool is_folded = !lanes_[0]->step();
  const Label cause = inquiry.has_own_cause ? Label::unseen : inquiry.seen.label();
  const auto number = [&](size_t side) {
    return is_folded ? lanes_[side]->last_number() : lanes_[side]->number();
  };
  const Findings::Sighting sighting{Level::data, place, {number(0), number(1)}, cause, true};
  const Label label = findings_.note(sighting, [&](Findings::Entry& entry) {
    place_at_heads(entry.difference, lanes_);
    entry.difference.call = inquiry.calls[0]->name;
    entry.difference.values = std::move(inquiry.values);
    entry.origin = function_text(inquiry.calls[0]->name);
  });
  if (is_real(label)) inquiry.label = label;
}

void CallComparer::label_result(const Inquiry& inquiry, std::optional<Label> result) {
  const std::optional<Argument>& value = inquiry.calls[0]->result;
  if (!value) return;
  // Where the result is equal, only unused bits of its register can differ.
  const Label label = !result ? leftover : noise_of(*result) ? *result : inquiry.label;
  if (value->type != ArgumentType::float32 && value->type != ArgumentType::float64) {
    labels_[Register::rax] = label;
  } else {
    labels_[Register::vector0] = label;
    labels_[Register::st0] = label;
  }
  if (!result) return;
  const Both<uint64_t> values = {value->value, inquiry.calls[1]->result->value};
  labels_.run().remember(values, label);
  if (noise_from(inquiry.calls[0]->name) == Noise::process_id) labels_.run().remember_ids(values);
}

// Those that a return leaves are leftovers, unless they may hold a result. At a callback or after
// a jump, the library may hand back any value of the program's.
void CallComparer::label_registers(const Inquiry& inquiry, const Both<const Folded*>& folded) {
  const RegisterSet changed = folded[0]->registers.present | folded[1]->registers.present;
  const bool is_plain_return = folded[0]->ending == Folded::Ending::returned && !folded[0]->resumed;
  for (Register reg = Register::rax; reg != Register::end; reg = reg + 1) {
    if (!changed[index_of(reg)]) continue;
    const auto value = [&](size_t side) {
      const RegisterSubset& after = folded[side]->registers;
      return first_word(
          (after.present[index_of(reg)] ? after.values : lanes_[side]->registers()).bytes(reg));
    };
    const Both<uint64_t> values = {value(0), value(1)};
    Label label = Label::unseen;
    if (is_general(reg) && values[0] != values[1]) {
      label = labels_.recognise(values);
      if (!is_explained(label) && !is_plain_return) label = labels_.run().recall(values);
    }
    const bool may_carry_value = !is_plain_return || reg == Register::rax || reg == Register::rdx ||
                                 reg == Register::vector0 || reg == Register::vector0 + 1 ||
                                 reg == Register::st0;
    if (!is_explained(label))
      label = may_carry_value ? std::max(inquiry.label, leftover) : leftover;
    labels_[reg] = label;
  }
}

void CallComparer::label_writes(const Inquiry& inquiry, const Both<const Folded*>& folded) {
  const Call& call = folded[0]->call;
  labels_.forget_stack_below(folded[0]->cfa);
  if (is_copier(call.name) && call.args.size() >= 3 && !inquiry.has_odd_argument)
    return labels_.note_copy(range_at({call.args[1].value}, call.args[2].value),
                             {call.args[0].value});
  const Label label = std::max(inquiry.label, Label::written);
  for (const AddressRange range : folded[0]->writes) labels_.note_write(range, label);
  if (is_explained(label))
    for (const AddressRange range : folded[1]->writes)
      labels_.note_write(range_at(labels_.layout().in_a(range.start), range.size()), label);
  apply(lanes_[0]->traffic().marks, inquiry);
  // New memory starts with the allocator's own links.
  if (call.result && call.result->value != 0 &&
      (call.name == "malloc" || call.name.starts_with("operator new")))
    labels_.note_write(
        range_at({call.result->value}, std::min(allocated_size(call), usual_object_size)),
        leftover);
}

void CallComparer::apply(const std::vector<Mark>& marks, const Inquiry& inquiry) {
  if (is_real(inquiry.label)) return;
  for (const Mark& mark : marks)
    labels_.note_write(mark.range, mark.noise ? label_of(*mark.noise) : Label::written);
}

}  // namespace ripwalk::analysis::diff
