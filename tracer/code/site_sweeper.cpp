#include "tracer/code/site_sweeper.h"

#include <algorithm>

namespace ripwalk::tracer {

void SiteSweeper::sweep() {
  emitter_.flush();
  std::unordered_set<const Site*> kept = options_.sites_held_by_sink();
  for (const auto& [number, thread] : roster_.threads()) {
    kept.insert(thread.scope.last_site);
    if (thread.call) kept.insert(thread.call->site);
    for (const Activation& activation : thread.calls.activations()) kept.insert(activation.call);
  }
  for (Process& process : roster_.processes()) process.forget_all_code();
  store_.keep_only(kept);
  due_at_ = std::max(usual_limit, 2 * store_.size());
}

}  // namespace ripwalk::tracer
