#include <fmt/format.h>

#include "analysis/moment/stack_picture.h"
#include "output/answers/state_report.h"
#include "trace/jsonl/record_writing.h"

namespace ripwalk::output {
namespace {

using namespace analysis;

void write_slot(trace::JsonText& json, const StackSlot& slot, size_t frame) {
  constexpr std::array roles = {"", "return_address", "saved_rbp", "variable", "left_out"};
  json.object([&] {
    json.key("addr").hex(slot.range.start);
    json.key("size").number(slot.range.size());
    if (slot.known == slot.range.size()) json.key("value").value(slot.bytes());
    json.key("frame").number(frame);
    json.string_if_any("role", roles.at(static_cast<size_t>(slot.role)));
    if (slot.variable) json.string_if_any("var", slot.variable->name);
    json.flag_if_set("red_zone", slot.in_red_zone);
  });
}

// From low addresses to high, as the backtrace runs.
void write_stack(trace::JsonText& json, const Position& position) {
  constexpr StackLimits limits = {
      .frames = 1024, .unnamed_words = 4096, .red_zone_bytes = red_zone_size};
  StackPainter painter;
  const StackPicture picture = painter.paint(*position.thread, &position.site(), limits);
  json.open('[');
  for (size_t frame = 0; frame < picture.frames.size(); ++frame) {
    const std::vector<StackSlot>& slots = picture.frames.rbegin()[frame].slots;
    for (auto slot = slots.rbegin(); slot != slots.rend(); ++slot) write_slot(json, *slot, frame);
  }
  json.close(']');
}

void write_memory(trace::JsonText& json, const Place& place, const KnownMemory& memory) {
  std::string digits;
  for (Address at = place.memory.start; at < place.memory.end; at = at + 1) {
    const std::optional<uint8_t> byte = memory.read_value<uint8_t>(at);
    digits += byte ? fmt::format("{:02x}", *byte) : "??";
  }
  json.object([&] {
    json.key("addr").hex(place.memory.start);
    json.key("size").number(place.memory.size());
    json.string_if_any("var", place.name);
    json.key("bytes").string(digits);
  });
}

}  // namespace

std::string state_json(const Snapshot& snapshot) {
  const Position& position = snapshot.position;
  const ThreadState& thread = *position.thread;
  trace::JsonText json;
  json.object([&] {
    json.key("step").number(position.step);
    json.key("thread").number(static_cast<uint32_t>(thread.number));
    json.key("regs").object([&] {
      if (position.frame.rip.value != 0 || position.crash) json.key("rip").hex(position.frame.rip);
      trace::write_register_members(json, thread.registers);
    });
    trace::write_backtrace(json.key("backtrace"), position.backtrace());
    write_stack(json.key("stack"), position);
    json.array_if_any("memory", snapshot.memory, [&](const Place& place) {
      write_memory(json, place, thread.process->memory);
    });
  });
  json.end_line();
  return json.text();
}

}  // namespace ripwalk::output
