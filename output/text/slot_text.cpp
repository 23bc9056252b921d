#include "output/text/slot_text.h"

#include <algorithm>

#include "output/text/name_width.h"
#include "output/text/names.h"
#include "output/text/values.h"

namespace ripwalk::output {
namespace {

using analysis::AddressKind;
using analysis::StackSlot;
using analysis::ThreadState;
using Role = StackSlot::Role;

// The call that returns to where the slot points. A copy of a return address lies near it.
const Site* call_behind(const StackSlot& slot, const ThreadState& thread) {
  constexpr size_t nearby_calls = 16;
  const auto returns_there = [&](const Site* call) {
    return call && call->next_rip().value == slot.word;
  };
  if (returns_there(slot.call)) return slot.call;
  const auto calls = thread.calls.activations();
  const auto nearby = calls.last(std::min(calls.size(), nearby_calls));
  const auto found = std::ranges::find_if(nearby, returns_there, &Activation::call);
  return found == nearby.end() ? nullptr : found->call;
}

void append_data_name(std::string& out, Address address, const ThreadState& thread) {
  // A pointer to a variable is mostly passed to a callee, so the callers' frames are searched.
  static const Site in_no_function;
  if (const auto part = analysis::variable_at(address, 0, thread, &in_no_function))
    append_brief_variable(out, part.name, name_width);
  else if (const std::string_view label = thread.process->image->label_at(address); !label.empty())
    out += brief_loc(label, name_width);
}

}  // namespace

void append_slot_value(std::string& out, const StackSlot& slot, const ThreadState& thread) {
  const bool is_address = slot.points_to != AddressKind::unknown ||
                          slot.role == Role::return_address || slot.role == Role::saved_rbp;
  if (slot.role == Role::left_out)
    out += "…";
  else if (is_address && slot.value())
    append_hex(out, slot.word);
  else if (slot.variable)
    append_typed(out, *slot.variable->type, slot.bytes(), {&thread});
  else if (slot.value())
    append_number(out, slot.word, slot.known, Radix::by_size, {});
  else
    out += '?';
}

const std::string& SlotLabels::variable_label(const analysis::VariablePart& variable) {
  const auto [entry, added] = variables_.try_emplace(&variable);
  if (!added) return entry->second;
  entry->second = terminal_.paint(Style::variable, brief_variable(variable.name, name_width));
  if (const std::string& type = variable.type->name; !type.empty())
    entry->second += terminal_.paint(Style::faint, " (" + brief_name(type, name_width / 2) + ')');
  return entry->second;
}

void SlotLabels::append_role(std::string& out, const StackSlot& slot, Architecture architecture) {
  switch (slot.role) {
    case Role::return_address: out += "return address"; break;
    case Role::saved_rbp:
      out += architecture == Architecture::x86_64 ? "saved rbp" : "saved ebp";
      break;
    case Role::variable: out += variable_label(*slot.variable); break;
    case Role::unnamed:
    case Role::left_out:
      if (slot.range.size() != word_size(architecture))
        out += terminal_.paint(Style::faint, counted(slot.range.size(), "byte"));
  }
}

// The caller that a return address leads to is named even if it was never traced.
void SlotLabels::append_code_name(std::string& out, const StackSlot& slot,
                                  const ThreadState& thread) {
  const analysis::ProcessState& process = *thread.process;
  const Address address{slot.word};
  if (const Site* const call = call_behind(slot, thread)) {
    std::string& name = return_places_[call];
    if (name.empty()) name = brief_loc(process.image->caller_frame(*call).loc, name_width);
    out += name;
  } else if (const Function* const function = process.function_at(address)) {
    std::string& name = places_[{function, address}];
    if (name.empty()) name = brief_loc(process.frame_at(address).loc, name_width);
    out += name;
  } else {
    out += brief_loc(process.frame_at(address).loc, name_width);
  }
}

// It ends with where the slot points: "main+9 (code)", "counter (static data)", "heap".
void SlotLabels::append(std::string& out, const StackSlot& slot, const ThreadState& thread) {
  const size_t start = out.size();
  append_role(out, slot, thread.process->architecture);
  const AddressKind kind = slot.role == Role::return_address ? AddressKind::code : slot.points_to;
  if (!slot.value() || kind == AddressKind::unknown) return;
  if (out.size() != start) out += ' ';
  terminal_.open(out, Style::faint);
  const size_t nameless = out.append("→ ").size();
  if (kind == AddressKind::code)
    append_code_name(out, slot, thread);
  else
    append_data_name(out, {slot.word}, thread);
  if (out.size() == nameless)
    out += name_of(kind);
  else
    out.append(" (").append(name_of(kind)).push_back(')');
  terminal_.close(out);
}

}  // namespace ripwalk::output
