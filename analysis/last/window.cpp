#include "analysis/last/window.h"

#include <algorithm>
#include <set>

#include "analysis/chunks/chunk_index.h"
#include "analysis/chunks/chunk_walk.h"
#include "model/event_kinds.h"

namespace ripwalk::analysis {
namespace {

class Window {
 public:
  Window(trace::RipReader& store, ChunkRing& ring, uint64_t count, EventSink& out)
      : store_(store),
        ring_(ring),
        out_(out),
        count_(count),
        first_(store.chunks().back().end_step() - count),
        dropped_(ring.dropped_steps() + first_) {}

  void copy() {
    const bool has_gap = dropped_ > 0 || ring_.first_whole_chunk() > 0;
    if (has_gap) {
      const std::optional<Steps> opening = drop_what_comes_before();
      describe_processes();
      describe_threads(opening);
      if (opening) pass(*opening);
    }
    while (const Event* event = store_.next()) pass(*event);
  }

 private:
  // Regions may move any number of times, and only their last places matter.
  void pass_if_descriptive(const Event& event) {
    if (!acting_thread(event) && !std::holds_alternative<Region>(event)) out_.accept(event);
  }

  // Gives the first steps of the window, which the store has read already.
  std::optional<Steps> drop_what_comes_before() {
    ChunkWalk(store_, machine_).go_to(ring_.first_whole_chunk(), SIZE_MAX, [&](const Event& event) {
      pass_if_descriptive(event);
    });
    std::optional<Steps> opening;
    while (count_ > 0 && !opening) {
      const Event& event = *store_.next();
      if (const auto* steps = std::get_if<Steps>(&event)) {
        const size_t before = std::min<uint64_t>(first_ - steps->first, steps->steps.size());
        if (before > 0) drop(Steps{steps->thread, steps->first, steps->steps.first(before)});
        if (before < steps->steps.size())
          opening = {steps->thread, first_, steps->steps.subspan(before)};
        continue;
      }
      if (const auto* piece = std::get_if<MemoryImage>(&event))
        ring_.image().add(*piece);
      else
        pass_if_descriptive(event);
      changes_.follow(event, machine_);
    }
    ring_.image().forget(changes_);
    return opening;
  }

  void drop(const Steps& steps) {
    changes_.follow(steps, machine_);
    if (ring_.image().empty()) return;
    const ProcessNumber process = machine_.thread(steps.thread).process->number;
    for (const Step& step : steps.steps)
      for (const Access& write : step.writes()) ring_.image().overwrite(process, write.range());
  }

  void describe_processes() {
    std::set<ProcessNumber> described;
    for (const auto& [number, thread] : machine_.threads()) {
      if (thread.ended || !described.insert(thread.process->number).second) continue;
      for (Region region : thread.process->regions) {
        region.process = thread.process->number;
        out_.accept(region);
      }
      ring_.image().send(thread.process->number, out_);
    }
  }

  void describe_threads(const std::optional<Steps>& opening) {
    std::set<ThreadNumber> live;
    for (const auto& [number, thread] : machine_.threads())
      if (!thread.ended && thread.started) live.insert(number);
    std::map<ThreadNumber, const Site*> next;
    if (opening) next = first_sites_of(live, *opening);
    for (const ThreadNumber number : live) {
      State state = machine_.state_of(machine_.find_thread(number), next[number]);
      if (opening && opening->thread == number) state.depth = opening->steps[0].depth;
      state.dropped = dropped_;
      out_.accept(state);
    }
  }

  // For those of the threads whose first deed in the window is a step.
  std::map<ThreadNumber, const Site*> first_sites_of(std::set<ThreadNumber> awaited,
                                                     const Steps& opening) {
    std::map<ThreadNumber, const Site*> sites = {{opening.thread, opening.steps[0].site}};
    awaited.erase(opening.thread);
    trace::RipReader ahead(store_.file().reopen());
    const size_t first_chunk = store_.chunk_of(first_);
    for (size_t chunk = first_chunk; chunk < ahead.chunks().size() && !awaited.empty(); ++chunk) {
      if (std::ranges::none_of(ChunkIndex(ahead).changes_of(chunk).threads,
                               [&](ThreadNumber thread) { return awaited.contains(thread); }))
        continue;
      ahead.seek(chunk, chunk + 1);
      bool is_in_window = chunk > first_chunk;
      while (const Event* event = ahead.next()) {
        const auto* const steps = std::get_if<Steps>(event);
        is_in_window |= steps && steps->first + steps->steps.size() > first_;
        const std::optional<ThreadNumber> thread = acting_thread(*event);
        if (is_in_window && thread && awaited.erase(*thread) && steps)
          sites[*thread] = &store_.site(steps->steps[0].site->id);
      }
    }
    return sites;
  }

  void pass(const Event& event) {
    if (const auto* steps = std::get_if<Steps>(&event)) {
      has_stepped_ = true;
      out_.accept(Steps{steps->thread, steps->first - first_, steps->steps, steps->spent});
    } else if (const auto* end = std::get_if<End>(&event)) {
      out_.accept(End{count_, end->reason, end->status});
    } else if (const auto* state = std::get_if<State>(&event);
               state && dropped_ == 0 && !has_stepped_) {
      State opening = *state;
      opening.dropped = 0;
      out_.accept(opening);
    } else {
      out_.accept(event);
    }
  }

  trace::RipReader& store_;
  ChunkRing& ring_;
  EventSink& out_;
  uint64_t count_;
  uint64_t first_;  // as the store counts
  uint64_t dropped_;
  Machine machine_{Follow::stacks};
  ChunkChanges changes_;  // of what is decoded and dropped
  bool has_stepped_ = false;
};

}  // namespace

void copy_window(trace::RipReader& store, ChunkRing& ring, uint64_t count, EventSink& out) {
  Window(store, ring, count, out).copy();
}

}  // namespace ripwalk::analysis
