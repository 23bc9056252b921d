#include "output/text/stack_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/machine/variable_part.h"
#include "output/text/names.h"
#include "output/text/values.h"

namespace ripwalk::output {
namespace {

using analysis::AddressKind;
using analysis::StackSlot;
using analysis::ThreadState;
using Role = StackSlot::Role;

constexpr size_t name_width = 40;

bool is_wide(const ThreadState& thread) {
  return thread.process->architecture == Architecture::x86_64;
}

// The caller that a return address leads to is named even if it was never traced.
std::string code_name(Address address, const ThreadState& thread) {
  const auto calls = thread.calls.activations();
  const auto found = std::find_if(calls.rbegin(), calls.rend(), [&](const Activation& activation) {
    return activation.call && activation.call->next_rip() == address;
  });
  const Frame frame = found == calls.rend() ? thread.process->frame_at(address)
                                            : thread.process->image->caller_frame(*found->call);
  return brief_loc(frame.loc, name_width);
}

std::string data_name(Address address, const ThreadState& thread) {
  // A pointer to a variable is mostly passed to a callee, so the callers' frames are searched.
  static const Site in_no_function;
  const auto part = analysis::variable_at(address, 0, thread, &in_no_function);
  return part ? brief_variable(part.name, name_width)
              : brief_loc(thread.process->image->label_at(address), name_width);
}

// "main+9 (code)", "counter (static data)", "heap".
std::string destination_of(const StackSlot& slot, const ThreadState& thread) {
  if (!slot.value()) return {};
  const Address address{*slot.value()};
  const bool is_code = slot.role == Role::return_address || slot.points_to == AddressKind::code;
  std::string text(is_code ? "code" : name_of(slot.points_to));
  if (text.empty()) return {};
  const std::string name = is_code ? code_name(address, thread) : data_name(address, thread);
  return name.empty() ? text : name + " (" + text + ')';
}

class Drawing {
 public:
  Drawing(const analysis::StackPicture& picture, const ThreadState& thread,
          const Terminal& terminal, std::span<const AddressRange> changed)
      : picture_(picture),
        thread_(thread),
        terminal_(terminal),
        changed_(changed),
        rsp_(is_wide(thread) ? "rsp" : "esp"),
        rbp_(is_wide(thread) ? "rbp" : "ebp"),
        address_width_(terminal.width < 116 ? 5
                       : is_wide(thread)    ? 14
                                            : 10),
        value_width_(terminal.width < 96 ? 14 : 20) {}

  std::vector<std::string> lines();

 private:
  static constexpr size_t arrow_width = 9;
  static constexpr size_t offset_width = 9;

  void add(const std::string& line) { lines_.push_back(shortened(line, terminal_.width)); }
  void add_border(std::string_view left, std::string_view title, std::string_view right);
  void add_slot(const StackSlot& slot, std::optional<Address> base);
  std::string arrows(const StackSlot& slot) const;

  const analysis::StackPicture& picture_;
  const ThreadState& thread_;
  const Terminal& terminal_;
  std::span<const AddressRange> changed_;
  std::string rsp_;
  std::string rbp_;
  size_t address_width_;
  size_t value_width_;
  std::vector<std::string> lines_;
};

void Drawing::add_border(std::string_view left, std::string_view title, std::string_view right) {
  std::string rule;
  for (size_t i = 0; i < value_width_ + 2; ++i) rule += "─";
  add(std::string(arrow_width + address_width_ + offset_width + 3, ' ') +
      terminal_.paint(Style::faint, fmt::format("{}{}{}", left, rule, right)) +
      (title.empty() ? "" : " ") + std::string(title));
}

std::string Drawing::arrows(const StackSlot& slot) const {
  const bool has_rsp = picture_.rsp && slot.range.contains(*picture_.rsp);
  const bool has_rbp = picture_.rbp && slot.range.contains(*picture_.rbp);
  if (!has_rsp && !has_rbp) return {};
  return (has_rsp && has_rbp ? rbp_ + ' ' + rsp_ : has_rsp ? rsp_ : rbp_) + " →";
}

void Drawing::add_slot(const StackSlot& slot, std::optional<Address> base) {
  std::string address;
  if (address_width_ > 5)
    append_hex(address, slot.range.start.value);
  else
    append_low_digits(address, slot.range.start);
  std::string offset;
  if (base) {
    const auto distance = static_cast<int64_t>(slot.range.start - *base);
    offset = distance == 0 ? rbp_ : fmt::format("{}{:+#x}", rbp_, distance);
  }
  const bool is_new =
      std::ranges::any_of(changed_, [&](AddressRange range) { return range.overlaps(slot.range); });
  const std::string value = slot_value(slot, thread_);
  const bool fits = display_width(value) <= value_width_;
  const std::string boxed = right_aligned(shortened(value, value_width_), value_width_);
  const std::string side = terminal_.paint(Style::faint, "│");
  std::string label = slot_label(slot, thread_, terminal_);
  if (!fits) label += " = " + value;
  std::string line = terminal_.paint(Style::bold, right_aligned(arrows(slot), arrow_width)) + ' ';
  line += terminal_.paint(Style::faint,
                          right_aligned(address, address_width_) + ' ' +
                              padded(offset.size() > offset_width ? "" : offset, offset_width));
  line += ' ' + side + (is_new ? "*" : " ") +
          (is_new ? terminal_.paint(Style::value, boxed) : boxed) + ' ' + side;
  add(label.empty() ? line : line + "  " + label);
}

std::vector<std::string> Drawing::lines() {
  if (picture_.frames.empty()) return {"the stack pointer is unknown"};
  for (const auto& [frame, slots] : picture_.frames) {
    std::string title = terminal_.paint(
        Style::function, frame.loc.empty() ? "?" : brief_name(function_of(frame.loc), name_width));
    if (lines_.empty() && picture_.outer_frames > 0)
      title += terminal_.paint(Style::faint,
                               "  (" + counted(picture_.outer_frames, "older frame") + " above)");
    add_border(lines_.empty() ? "┌" : "├", title, lines_.empty() ? "┐" : "┤");
    // Offsets are given in the frame that rbp points into, as the instructions have them.
    const bool has_rbp = std::ranges::any_of(slots, [&](const StackSlot& slot) {
      return slot.role == Role::saved_rbp && slot.range.start == picture_.rbp;
    });
    bool in_red_zone = false;
    for (const StackSlot& slot : slots) {
      if (slot.in_red_zone && !std::exchange(in_red_zone, true))
        add_border("├", terminal_.paint(Style::notice, "red zone, below " + rsp_), "┤");
      add_slot(slot, has_rbp ? picture_.rbp : std::nullopt);
    }
  }
  add_border("└", "", "┘");
  return std::move(lines_);
}

}  // namespace

std::string slot_value(const StackSlot& slot, const ThreadState& thread) {
  if (slot.role == Role::left_out) return "…";
  std::string text;
  const bool is_address = slot.points_to != AddressKind::unknown ||
                          slot.role == Role::return_address || slot.role == Role::saved_rbp;
  if (is_address && slot.value())
    append_hex(text, *slot.value());
  else if (slot.type)
    append_typed(text, *slot.type, slot.bytes, {&thread});
  else if (slot.value())
    append_number(text, *slot.value(), slot.bytes.size(), Radix::by_size, {});
  else
    text = "?";
  return text;
}

std::string slot_label(const StackSlot& slot, const ThreadState& thread, const Terminal& terminal) {
  std::string label;
  switch (slot.role) {
    case Role::return_address: label = "return address"; break;
    case Role::saved_rbp: label = is_wide(thread) ? "saved rbp" : "saved ebp"; break;
    case Role::variable:
      label = terminal.paint(Style::variable, brief_variable(slot.name, name_width));
      if (slot.type && !slot.type->name.empty())
        label +=
            terminal.paint(Style::faint, " (" + brief_name(slot.type->name, name_width / 2) + ')');
      break;
    case Role::unnamed:
    case Role::left_out:
      if (slot.range.size() != word_size(thread.process->architecture))
        label = terminal.paint(Style::faint, counted(slot.range.size(), "byte"));
  }
  const std::string destination = destination_of(slot, thread);
  if (destination.empty()) return label;
  return label + (label.empty() ? "" : " ") + terminal.paint(Style::faint, "→ " + destination);
}

std::vector<std::string> stack_lines(const analysis::StackPicture& picture,
                                     const ThreadState& thread, const Terminal& terminal,
                                     std::span<const AddressRange> changed) {
  return Drawing(picture, thread, terminal, changed).lines();
}

}  // namespace ripwalk::output
