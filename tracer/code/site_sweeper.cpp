#include "tracer/code/site_sweeper.h"

#include <algorithm>

#include "tracer/burst/engine.h"

namespace ripwalk::tracer {

void SiteSweeper::tick() {
  constexpr size_t most_processes_with_caches = 32;
  constexpr uint64_t longest_idle_ticks = 5;
  ++ticks_;
  if (thread_table_.processes().size() <= most_processes_with_caches) return;
  const auto is_ready = [](auto* thread) { return thread->activity == Thread::Activity::stopped; };
  for (Process& process : thread_table_.processes()) {
    if (ticks_ - process.latest_turn.value_or(ticks_) <= longest_idle_ticks ||
        std::ranges::any_of(process.threads, is_ready))
      continue;
    process.forget_all_code();
    process.latest_turn.reset();
  }
}

void SiteSweeper::sweep() {
  for (const Process& process : thread_table_.processes())
    if (process.bursts && process.bursts->occupant()) return;
  emitter_.flush();
  std::unordered_set<const Site*> kept = options_.sites_held_by_sink();
  for (const auto& [number, thread] : thread_table_.threads()) {
    kept.insert(thread.scope.last_site);
    if (thread.step) kept.insert(thread.step->site);
    if (thread.call) kept.insert(thread.call->site);
    for (const Site* call : thread.calls.held_sites()) kept.insert(call);
  }
  for (Process& process : thread_table_.processes()) process.forget_all_code();
  emitter_.block_shapes().clear();
  store_.keep_only(kept);
  due_at_ = std::max(usual_limit, 2 * store_.weight());
}

}  // namespace ripwalk::tracer
