#include "analysis/diff/pairing/thread_cursor.h"

#include "model/event_kinds.h"

namespace ripwalk::analysis::diff {
namespace {

size_t weight_of(const Event& event) {
  constexpr size_t batch_overhead = 16 << 10;
  size_t weight = 2 * sizeof(Event);
  if (const auto* call = std::get_if<Syscall>(&event))
    for (const auto* blocks : {&call->reads, &call->writes})
      for (const MemoryBlock& block : *blocks) weight += block.bytes.size();
  if (const uint64_t steps = step_count_of(event)) weight += batch_overhead + steps * 256;
  return weight;
}

}  // namespace

void ThreadCursor::push(const Event& event, uint64_t next_step) {
  const auto* steps = std::get_if<Steps>(&event);
  const auto* packed = std::get_if<PackedSteps>(&event);
  const uint64_t size = steps || packed ? step_count_of(event) : 1;
  const uint64_t skipped = std::min(size, to_skip_);
  to_skip_ -= skipped;
  if (skipped == size) return;
  Chunk& chunk = chunks_.emplace_back(Chunk{event, steps    ? steps->first
                                                   : packed ? packed->first
                                                            : next_step});
  weight_ += chunk.weight = weight_of(event);
  if (skipped == 0) return;
  keep_steps();
  std::span<const Step>& kept = std::get<Steps>(chunk.event).steps;
  kept = kept.subspan(skipped);
  chunk.number += skipped;
}

void ThreadCursor::keep_steps() {
  if (chunks_.empty() || chunks_.back().kept || step_count_of(chunks_.back().event) == 0) return;
  Chunk& chunk = chunks_.back();
  const bool is_begun = chunks_.size() == 1 && !(steps_.empty() && blocks_.empty());
  const auto* const steps = std::get_if<Steps>(&chunk.event);
  const auto* const packed = std::get_if<PackedSteps>(&chunk.event);
  chunk.kept = std::make_unique<StepBatch>();
  if (is_begun || steps)
    for (const Step& step : is_begun ? steps_ : steps->steps) chunk.kept->add_copy(step);
  if (packed)
    for (const PackedBlock& block : is_begun ? blocks_ : packed->blocks) unpack(block, *chunk.kept);
  size_t wide_bytes = 0;
  for (const Step& step : chunk.kept->steps())
    for (const Access& access : step.accesses())
      wide_bytes += sizeof access + (access.has_value ? 2 * access.size : 0);
  chunk.weight += wide_bytes;
  weight_ += wide_bytes;
  chunk.event = Steps{.steps = chunk.kept->steps()};
  if (!is_begun) return;
  steps_ = chunk.kept->steps();
  blocks_ = {};
}

void ThreadCursor::start_over() {
  chunks_.clear();
  steps_ = {};
  blocks_ = {};
  weight_ = 0;
  to_skip_ = consumed_;
  ending_ = Ending::none;
}

void ThreadCursor::unpack_block() {
  unpacked_.clear();
  unpack(blocks_.front(), unpacked_);
  steps_ = unpacked_.steps();
  blocks_ = blocks_.subspan(1);
}

bool ThreadCursor::find_head() {
  if (!blocks_.empty()) {
    unpack_block();
    return true;
  }
  for (; !chunks_.empty(); pop_event()) {
    const Event& head = chunks_.front().event;
    number_ = chunks_.front().number;
    if (const auto* steps = event<Steps>()) steps_ = steps->steps;
    if (const auto* packed = event<PackedSteps>()) {
      blocks_ = packed->blocks;
      unpack_block();
    }
    if (const auto* call = event<Syscall>())
      traffic_.add(*call, files_.follow(process().number, call->call), process().architecture);
    else if (std::holds_alternative<Module>(head) || std::holds_alternative<Region>(head))
      ++layout_version_;
    else
      return true;
  }
  return ending_ != Ending::none;
}

void ThreadCursor::pop_event() {
  if (event<Folded>()) traffic_ = {};
  machine_.apply(chunks_.front().event);
  ++consumed_;
  drop_front();
}

void ThreadCursor::drop_front() {
  weight_ -= chunks_.front().weight;
  chunks_.pop_front();
}

}  // namespace ripwalk::analysis::diff
