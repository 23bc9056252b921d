#include "analysis/diff/pairing/thread_cursor.h"

namespace ripwalk::analysis::diff {
namespace {

size_t weight_of(const Event& event) {
  constexpr size_t batch_overhead = 16 << 10;
  size_t weight = 2 * sizeof(Event);
  if (const auto* call = std::get_if<Syscall>(&event))
    for (const auto* blocks : {&call->reads, &call->writes})
      for (const MemoryBlock& block : *blocks) weight += block.bytes.size();
  if (const auto* steps = std::get_if<Steps>(&event))
    weight += batch_overhead + steps->steps.size() * 256;
  return weight;
}

}  // namespace

void ThreadCursor::push(const Event& event, uint64_t next_step) {
  const auto* steps = std::get_if<Steps>(&event);
  const uint64_t size = steps ? steps->steps.size() : 1;
  const uint64_t skipped = std::min(size, to_skip_);
  to_skip_ -= skipped;
  if (skipped == size) return;
  if (steps)
    chunks_.push_back({Steps{.steps = steps->steps.subspan(skipped)}, steps->first + skipped});
  else
    chunks_.push_back({event, next_step});
  weight_ += chunks_.back().weight = weight_of(event);
}

void ThreadCursor::keep_steps() {
  if (chunks_.empty() || chunks_.back().kept) return;
  Chunk& chunk = chunks_.back();
  auto* const borrowed = std::get_if<Steps>(&chunk.event);
  if (!borrowed) return;
  const bool is_begun = chunks_.size() == 1 && !steps_.empty();
  chunk.kept = std::make_unique<StepBatch>();
  size_t wide_bytes = 0;
  for (const Step& step : is_begun ? steps_ : borrowed->steps)
    for (const Access& access : chunk.kept->add_copy(step).accesses())
      wide_bytes += sizeof access + (access.has_value ? 2 * access.size : 0);
  chunk.weight += wide_bytes;
  weight_ += wide_bytes;
  borrowed->steps = chunk.kept->steps();
  if (is_begun) steps_ = borrowed->steps;
}

void ThreadCursor::start_over() {
  chunks_.clear();
  steps_ = {};
  weight_ = 0;
  to_skip_ = consumed_;
  ending_ = Ending::none;
}

bool ThreadCursor::find_head() {
  for (; !chunks_.empty(); pop_event()) {
    const Event& head = chunks_.front().event;
    number_ = chunks_.front().number;
    if (const auto* steps = event<Steps>()) steps_ = steps->steps;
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
