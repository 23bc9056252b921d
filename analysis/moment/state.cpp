#include "analysis/moment/state.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/moment/touch_watch.h"
#include "analysis/values/expression.h"
#include "model/error.h"

namespace ripwalk::analysis {
namespace {

constexpr uint64_t usual_size = 64;
constexpr uint64_t largest_size = 1 << 20;

// The frames that start a C program teach little.
size_t usual_frames(const Position& position) {
  constexpr size_t most = 16;
  const Backtrace frames = position.thread->backtrace(position.frame, most);
  const auto main = std::ranges::find_if(
      frames, [](const Frame& frame) { return function_of(frame.loc) == "main"; });
  return main == frames.end() ? most : main - frames.begin() + 1;
}

// The machine knows what the steps have shown of the stack. What was written before an attach is
// only in the memory image.
void recall_stack(const Snapshot& at, size_t frames) {
  constexpr uint64_t most_bytes = 64 << 10;
  const std::optional<uint64_t> rsp = at.thread().value_of(Register::rsp);
  if (!rsp) return;
  AddressRange range = range_at({*rsp}, 0);
  for (const Frame& frame : at.thread().backtrace(at.position.frame, frames))
    if (frame.cfa - range.start <= most_bytes) range.end = std::max(range.end, frame.cfa);
  std::vector<std::optional<uint8_t>> bytes;
  at.memory.read_all(range, bytes);
  for (size_t i = 0; i < bytes.size(); ++i)
    if (bytes[i]) at.thread().process->memory.learn(range.start + i, {&*bytes[i], 1});
}

ShownMemory show(const std::string& text, const Snapshot& at) {
  ShownMemory shown;
  std::vector<Value::Part> parts;
  uint64_t size = 0;
  if (const std::optional<AddressRange> range = parse_range(text, usual_size)) {
    shown.range = *range;
    size = range->size();
  } else if (std::optional<Value> value = find_value(text, at.position, at.memory)) {
    shown.value = std::move(value);
    shown.name = text;
    size = std::max<uint64_t>(shown.value->type->size, 1);
    if (const std::optional<Address> start = shown.value->address())
      shown.range = range_at(*start, size);
    parts = shown.value->parts;
  } else {
    throw Error(
        fmt::format("'{}' is no variable at step {}; give an address such as 0x404028+16, or {}",
                    text, at.position.step, variable_examples(at.position)));
  }
  if (size > largest_size)
    throw Error(fmt::format("{} is more than 1 MiB; ask for a part of it, as {:#x}+256", text,
                            shown.range.start.value));

  if (!shown.range.empty()) {
    parts = {{Storage::Kind::memory, size, shown.range.start}};
    shown.block = at.block_near(shown.range.start);
    if (shown.block) shown.block_type = at.type_of(*shown.block);
  }
  for (const Value::Part& part : parts) {
    const uint64_t end = std::min(size, shown.bytes.size() + std::min(part.size, size));
    if (part.kind == Storage::Kind::memory)
      at.memory.read_all(range_at(part.address, end - shown.bytes.size()), shown.bytes);
    shown.bytes.insert(shown.bytes.end(), part.bytes.begin(), part.bytes.end());
    shown.bytes.resize(end);
  }
  shown.bytes.resize(size);
  return shown;
}

}  // namespace

StateAnswer find_state(EventSource& source, const StateQuestion& question) {
  std::vector<AddressRange> addresses;
  for (const std::string& text : question.memory)
    if (const auto range = parse_range(text, usual_size)) addresses.push_back(*range);
  TouchWatch watch(addresses);

  StateAnswer answer{std::make_unique<AskedTrace>(source, question.moment)};
  answer.at = std::make_unique<Snapshot>(*answer.trace, question.moment,
                                         addresses.empty() ? nullptr : &watch);
  const Snapshot& at = *answer.at;
  for (const std::string& text : question.memory) answer.memory.push_back(show(text, at));
  watch.require_touched(at.position, answer.trace->store());

  answer.frames = question.frames ? question.frames : usual_frames(at.position);
  if (at.machine.header().attached) recall_stack(at, answer.frames);
  answer.heap = at.paint_heap(answer.frames, question.blocks);
  return answer;
}

}  // namespace ripwalk::analysis
