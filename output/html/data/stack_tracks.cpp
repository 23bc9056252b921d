#include "output/html/data/stack_tracks.h"

#include <algorithm>

#include "output/html/data/shown_text.h"
#include "output/text/names.h"

namespace ripwalk::output::html {
namespace {

using analysis::StackSlot;
using analysis::ThreadState;

std::string_view name_of(StackSlot::Role role) {
  constexpr std::array<std::string_view, 5> names = {"unnamed", "return", "link", "variable",
                                                     "skipped"};
  return names.at(static_cast<size_t>(role));
}

bool returns_elsewhere(const StackSlot& slot) {
  return slot.call && slot.value() && slot.word != slot.call->next_rip().value;
}

}  // namespace

void StackTracks::follow(const Step& step, const ThreadState& before) {
  watch_.follow(step, before);
  // A read can show what a slot holds.
  for (const Access& read : step.reads())
    if (read.on_stack && !before.process->memory.read_value<uint8_t>(read.address))
      touch(read.range());
}

// Frames on one stack are in order. A signal stack's are among the innermost, and drawn anyway.
void StackTracks::touch(AddressRange range) {
  const auto is_above = [&](const OpenFrame& frame) { return frame.top >= range.end; };
  auto frame = std::ranges::partition_point(open_, is_above);
  if (frame != open_.begin()) --frame;
  for (; frame != open_.end() && frame->top > range.start; ++frame) frame->is_stale = true;
}

void StackTracks::touch_contents(AddressRange range) {
  for (OpenFrame& frame : open_ | std::views::drop(first_drawn()))
    frame.is_stale |= frame.contents.overlaps(range);
}

void StackTracks::touch_all() {
  for (OpenFrame& frame : open_) frame.is_stale = true;
}

void StackTracks::match_calls(StepIndex now, const ThreadState& thread, const Site* next) {
  const auto calls = thread.calls.activations();
  const auto top_of = [&](size_t index) { return calls.empty() ? Address{} : calls[index].cfa; };
  const size_t count = std::max<size_t>(calls.size(), 1);
  const size_t before = open_.size();
  while (!open_.empty() && (open_.size() > count || open_.back().top != top_of(open_.size() - 1)))
    open_.pop_back();
  if (!open_.empty() && (open_.size() != before || open_.size() != count))
    open_.back().is_stale = true;
  while (open_.size() < count) open_.push_back({top_of(open_.size()), now});
  if (next && thread.enters_function_at(*next)) open_.back() = {open_.back().top, now, now};
  frames_.resize(std::max(frames_.size(), count));
  frame_count_.add_if_new(now, count);
}

void StackTracks::paint(StepIndex now, const MemoryView& memory, const Site* next) {
  const ThreadState& thread = memory.thread;
  match_calls(now, thread, next);
  // Variables come and go with source lines.
  if (watch_.changed_thread() || !next || !painted_at_ || painted_at_->src != next->src)
    open_.back().is_stale = true;
  for (const AddressRange written : watch_.take_writes()) touch(written);

  const std::span drawn = std::span(open_).subspan(first_drawn());
  const std::span stale(std::ranges::find(drawn, true, &OpenFrame::is_stale), drawn.end());
  if (stale.empty()) return;
  analysis::StackLimits limits = watch_.limits();
  limits.frames = stale.size();
  limits.unnamed_words = 12;
  const analysis::StackPicture picture = painter_.paint(thread, next, limits);
  size_t index = open_.size() - picture.frames.size();
  for (const analysis::StackFrame& frame : picture.frames) {
    frames_[index].add_if_new(now, add_frame(frame, open_[index], memory));
    ++index;
  }
  if (picture.frames.empty()) frames_[open_.size() - 1].add_if_new(now, 0);
  for (OpenFrame& frame : stale) frame.is_stale = false;
  painted_at_ = next;
}

Ref StackTracks::add_slot(const StackSlot& slot, OpenFrame& open, const MemoryView& memory) {
  const StepIndex owned_since = slot.role == StackSlot::Role::return_address ? never : open.entered;
  const Type* const type = slot.variable ? slot.variable->type : nullptr;
  const bool may_point = type && (type->kind == TypeKind::pointer || !type->fields.empty());
  ShownValue shown =
      may_point ? memory.show(analysis::Value::in_memory("", *type, slot.range.start), owned_since)
                : memory.show(slot.range, owned_since);
  if (!may_point || type->kind == TypeKind::pointer) {
    shown.text.clear();
    append_slot_value(shown.text, slot, memory.thread);
  } else {
    for (const AddressRange read : shown.reads) open.contents.add(read);
  }

  // A signal opens a frame without pushing a return address, so an older write is no damage.
  const bool is_overwritten = shown.writer >= open.first_seen && returns_elsewhere(slot);
  std::string label;
  // Without its value, a slot isn't said to point anywhere.
  labels_.append(label, is_overwritten ? StackSlot{slot.role, slot.range} : slot, memory.thread);
  return pool_.add([&](trace::JsonText& json) {
    json.object([&] {
      json.key("role").string(name_of(slot.role));
      json.key("address").hex(slot.range.start);
      json.key("size").number(slot.range.size());
      json.string_if_any("label", label);
      if (slot.points_to == analysis::AddressKind::stack) json.key("target").hex(*slot.value());
      json.flag_if_set("overwritten", is_overwritten);
      if (!shown.arrows.empty()) json.key("name").string(variable_title(slot.variable->name));
      json.flag_if_set("red", slot.in_red_zone);
      shown.write(json);
    });
  });
}

Ref StackTracks::add_frame(const analysis::StackFrame& frame, OpenFrame& open,
                           const MemoryView& memory) {
  if (!frame.frame.loc.empty()) open.function = call_title(function_of(frame.frame.loc));
  std::vector<Ref> slots;
  slots.reserve(frame.slots.size());
  open.contents = {};
  for (const StackSlot& slot : frame.slots) slots.push_back(add_slot(slot, open, memory));
  return pool_.add([&](trace::JsonText& json) {
    json.object([&] {
      json.key("name").string(open.function);
      json.string_if_any("src", brief_src(frame.frame.src));
      if (open.entered != never) json.key("entered").number(open.entered);
      write_numbers(json.key("slots"), slots);
    });
  });
}

void StackTracks::write(trace::JsonText& json) const {
  frame_count_.write(json.key("frameCount"));
  json.key("frames").array(frames_, [&](const Track& track) { track.write(json); });
}

}  // namespace ripwalk::output::html
