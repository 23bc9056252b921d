#include "cli/scan_progress.h"

#include <unistd.h>

#include "analysis/chunks/shortcut.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::cli {

ScanProgress::ScanProgress(const std::vector<EventSource*>& traces) {
  if (!isatty(STDERR_FILENO)) return;
  for (EventSource* source : traces)
    if (trace::RipReader* store = analysis::store_of(*source)) stores_.push_back(store);
  for (trace::RipReader* store : stores_)
    store->on_chunk([this](uint64_t steps) {
      // Each trace may be read on a thread of its own.
      const std::lock_guard lock(mutex_);
      line_.update(steps_);
      steps_ += steps;
    });
}

void ScanProgress::end() {
  for (trace::RipReader* store : stores_) store->on_chunk({});
  stores_.clear();
  line_.clear();
}

}  // namespace ripwalk::cli
