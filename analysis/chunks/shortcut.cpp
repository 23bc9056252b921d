#include "analysis/chunks/shortcut.h"

#include "analysis/chunks/chunk_index.h"

namespace ripwalk::analysis {

Shortcut::Shortcut(EventSource& source, Machine& machine, const Moment& moment,
                   std::set<size_t> stops)
    : source_(source), store_(store_of(source)), machine_(machine), stops_(std::move(stops)) {
  if (!store_) return;
  walk_.emplace(*store_, machine);
  plan(moment);
  for (const size_t stop : std::set(stops_))
    for (size_t chunk = store_->start_for(stop); chunk < stop; ++chunk) stops_.insert(chunk);
  store_->seek(0, 0);
}

void Shortcut::plan(const Moment& moment) {
  const ChunkIndex index(*store_);
  const size_t goal = store_->chunk_of(moment.step.value_or(UINT64_MAX));
  const bool is_at_end = moment.step.value_or(UINT64_MAX) >= store_->chunks().back().end_step();
  stops_.erase(stops_.upper_bound(goal), stops_.end());
  stops_.insert(goal);

  // Which process is meant turns out only at the moment, so this takes all that may be.
  WantedMemory wanted;
  const auto want_processes_of = [&](const ChunkChanges& changes) {
    for (const auto& [process, changed] : changes.memory)
      for (const AddressRange range : machine_.ranges()) wanted[process].add(range);
  };
  // A checkpoint lacks the threads that have ended.
  const bool may_mean_crash = is_at_end && !machine_.ranges().empty();
  for (size_t chunk = is_at_end ? store_->chunks().size() : goal + 1; chunk-- > 0;) {
    const ChunkChanges changes = index.changes_of(chunk);
    const bool is_meant =
        moment.thread ? changes.threads.contains(*moment.thread) : changes.has_crash;
    if (is_meant || chunk >= goal) want_processes_of(changes);
    if (is_meant && chunk < goal) stops_.insert(chunk);
    if (chunk <= goal && (is_meant || !(moment.thread || may_mean_crash))) break;
  }
  stops_.merge(index.last_to_affect(wanted, goal));
}

void Shortcut::go_to_next_stop() {
  const size_t chunk = stops_.extract(stops_.begin()).value();
  walk_->go_to(chunk, stops_.empty() ? SIZE_MAX : chunk + 1);
}

void Shortcut::skip_to_goal() {
  while (store_ && stops_.size() > 1) {
    go_to_next_stop();
    while (const Event* event = store_->next()) machine_.apply(*event);
  }
}

const Event* Shortcut::next() {
  const Event* event = nullptr;
  while (!(event = source_.next()) && store_ && !stops_.empty()) go_to_next_stop();
  return event;
}

}  // namespace ripwalk::analysis
