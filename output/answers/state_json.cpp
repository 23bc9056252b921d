#include <fmt/format.h>

#include "analysis/moment/stack_picture.h"
#include "output/answers/heap_json.h"
#include "output/answers/state_report.h"
#include "trace/jsonl/part_writing.h"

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

void write_value_members(trace::JsonText& json, const Value& value, const MemoryReader& memory) {
  constexpr uint64_t longest_value = 4096;
  json.string_if_any("name", value.name);
  json.string_if_any("type", value.type->name);
  if (const std::optional<Address> address = value.address()) json.key("addr").hex(*address);
  if (value.parts.size() == 1 && value.parts[0].kind == Storage::Kind::reg)
    json.key("reg").string(value.parts[0].sources[0].place.name);
  json.key("size").number(value.type->size);
  if (value.type->size > 0 && value.type->size <= longest_value)
    if (const std::vector<uint8_t> bytes = value.read(memory); bytes.size() == value.type->size)
      json.key("value").value(bytes);
  json.flag_if_set("optimised_out", value.is_optimised_out());
}

void write_variables(trace::JsonText& json, const StateAnswer& answer) {
  const std::vector<FrameView> frames = answer.at->frames(answer.frames);
  json.open('[');
  for (size_t frame = 0; frame < frames.size(); ++frame)
    for (const LocalValue& local : frames[frame].locals()) {
      if (local.is_system && frame > 0) continue;
      json.object([&] {
        write_value_members(json, local.value, answer.at->memory);
        json.key("frame").number(frame);
        json.key("function").string(local.function);
        json.flag_if_set("parameter", local.is_parameter);
      });
    }
  json.close(']');
}

void write_block(trace::JsonText& json, const DrawnBlock& drawn, const MemoryReader& memory) {
  json.object([&] {
    write_block_members(json, drawn.block, drawn.type);
    if (drawn.count > 1) json.key("count").number(drawn.count);
    json.array_if_any("reached_by", drawn.reached_by,
                      [&](const std::string& name) { json.string(name); });
    json.array_if_any("fields", drawn.cells, [&](const HeapCell& cell) {
      json.object([&] {
        write_value_members(json, cell.value, memory);
        if (cell.arrow) json.key("block").number(cell.arrow->block);
      });
    });
  });
}

void write_memory(trace::JsonText& json, const ShownMemory& shown) {
  std::string digits;
  for (const std::optional<uint8_t> byte : shown.bytes)
    digits += byte ? fmt::format("{:02x}", *byte) : "??";
  json.object([&] {
    if (!shown.range.empty()) json.key("addr").hex(shown.range.start);
    json.key("size").number(shown.bytes.size());
    json.string_if_any("var", shown.name);
    json.key("bytes").string(digits);
    json.flag_if_set("optimised_out", shown.value && shown.value->is_optimised_out());
    if (shown.block)
      json.key("block").object([&] { write_block_members(json, *shown.block, shown.block_type); });
  });
}

}  // namespace

std::string state_json(const StateAnswer& answer) {
  const Position& position = answer.at->position;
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
    write_variables(json.key("variables"), answer);
    json.array_if_any("heap", answer.heap.blocks, [&](const DrawnBlock& drawn) {
      write_block(json, drawn, answer.at->memory);
    });
    json.array_if_any("memory", answer.memory,
                      [&](const ShownMemory& shown) { write_memory(json, shown); });
  });
  json.end_line();
  return json.text();
}

}  // namespace ripwalk::output
