#include "analysis/timeline/decoded_chunk.h"

#include <algorithm>

#include "analysis/chunks/checkpoint.h"
#include "model/event_kinds.h"

namespace ripwalk::analysis {
namespace {

// GDB has its own names.
bool is_name(const Event& event) {
  return std::holds_alternative<const Function*>(event) ||
         std::holds_alternative<const Global*>(event) ||
         std::holds_alternative<const SourceLine*>(event);
}

Machine machine_before(trace::RipReader& store, const Outline& outline, size_t chunk) {
  Machine machine;
  const size_t described = outline.before(store.start_for(chunk));
  for (size_t i = 0; i < described; ++i) machine.apply(outline.events()[i]);
  if (chunk > 0) restore_state_before(store, chunk, machine);
  return machine;
}

}  // namespace

void DecodedChunk::decode(trace::RipReader& store, const Outline& outline, size_t chunk) {
  number_ = SIZE_MAX;
  events_.clear();
  runs_.clear();
  threads_ = {};
  memory_ = {};
  store.allow_packed(true);
  Machine machine = machine_before(store, outline, chunk);
  threads_.start(machine);
  memory_.start(machine);

  Run next{.first_step = store.chunks()[chunk].first_step, .outlined = outline.before(chunk)};
  store.seek(chunk, chunk + 1);
  while (const Event* event = store.next()) {
    if (is_name(*event)) continue;
    const uint64_t steps = step_count_of(*event);
    Run& run = runs_.emplace_back(next);
    run.items.end += std::max<uint64_t>(steps, 1);
    run.thread = acting_thread(*event);
    next.items = {run.items.end, run.items.end};
    next.first_step += steps;
    next.outlined += !run.thread && !std::holds_alternative<MemoryImage>(*event);
    run.held = events_.keep(*event);
    if (run.thread) {
      const ThreadState& thread = machine.thread(*run.thread);
      const auto* const signal = run.event<Signal>();
      run.process = thread.process->number;
      if (steps == 0) run.rip = signal ? signal->rip : thread.next_frame().rip;
    }
    threads_.prepare(run, runs_.size() - 1, machine);
    memory_.follow(run, machine);
    threads_.follow(run, machine);
  }
  runs_.push_back(next);
  threads_.finish(machine);
  number_ = chunk;
}

const Run& DecodedChunk::run_at(uint32_t index) const {
  return std::ranges::upper_bound(runs_, index, {},
                                  [](const Run& run) { return run.items.first; })[-1];
}

std::span<const Run> DecodedChunk::runs_in(IndexSpan items) const {
  if (items.empty()) return {};
  return {&run_at(items.first), &run_at(items.end - 1) + 1};
}

IndexSpan DecodedChunk::part_of(TimeSpan span) const {
  const uint32_t size = runs_.back().items.end;
  return {span.first.chunk == number_ ? span.first.index : 0,
          span.end.chunk == number_ ? std::min(span.end.index, size) : size};
}

uint64_t DecodedChunk::step_at(uint32_t index) const {
  const Run& run = run_at(index);
  return run.first_step + (run.has_steps() ? index - run.items.first : 0);
}

}  // namespace ripwalk::analysis
