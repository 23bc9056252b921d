#include "analysis/chunks/shortcut.h"

#include "analysis/chunks/chunk_index.h"

namespace ripwalk::analysis {

Shortcut::Shortcut(trace::RipReader& store, Machine& machine, const Moment& moment,
                   std::set<size_t> stops)
    : store_(store), machine_(machine), stops_(std::move(stops)), walk_(store, machine) {
  plan(moment);
  for (const size_t stop : std::set(stops_))
    for (size_t chunk = store_.start_for(stop); chunk < stop; ++chunk) stops_.insert(chunk);
  store_.seek(0, 0);
}

void Shortcut::plan(const Moment& moment) {
  const size_t goal = store_.chunk_of(moment.step.value_or(UINT64_MAX));
  stops_.erase(stops_.upper_bound(goal), stops_.end());
  stops_.insert(goal);
  if (!moment.thread) return;
  // A checkpoint lacks the threads that have ended.
  for (size_t chunk = goal + 1; chunk-- > 0;)
    if (ChunkIndex(store_).changes_of(chunk).threads.contains(*moment.thread)) {
      stops_.insert(chunk);
      return;
    }
}

void Shortcut::go_to_next_stop() {
  const size_t chunk = stops_.extract(stops_.begin()).value();
  walk_.go_to(chunk, stops_.empty() ? SIZE_MAX : chunk + 1);
}

void Shortcut::skip_to_goal() {
  allow_packed(true);
  while (stops_.size() > 1) {
    go_to_next_stop();
    while (const Event* event = store_.next()) machine_.apply(*event);
  }
}

const Event* Shortcut::next() {
  const Event* event = nullptr;
  while (!(event = store_.next()) && !stops_.empty()) go_to_next_stop();
  return event;
}

}  // namespace ripwalk::analysis
