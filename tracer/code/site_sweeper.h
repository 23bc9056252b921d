// Keeps memory bounded however much code runs, by freeing the sites that nothing points to.
#pragma once

#include "tracer/control/thread_table.h"
#include "tracer/options.h"
#include "tracer/record/emitter.h"

namespace ripwalk::tracer {

class SiteSweeper {
 public:
  SiteSweeper(const TraceOptions& options, SiteStore& store, ThreadTable& thread_table,
              Emitter& emitter)
      : options_(options), store_(store), thread_table_(thread_table), emitter_(emitter) {}

  // Only between turns, when no function holds a site. Code that runs again is decoded again.
  void sweep_if_due() {
    if (store_.weight() >= due_at_ && options_.sites_held_by_sink) sweep();
  }

  // With many processes, those that have been idle for a while lose their caches of code.
  void note_turn(Process& process) const { process.latest_turn = ticks_; }
  void tick();

 private:
  // About 1 GB of a file's code, or 150 MB of generated code.
  static constexpr size_t usual_limit = 1'000'000;

  void sweep();

  const TraceOptions& options_;
  SiteStore& store_;
  ThreadTable& thread_table_;
  Emitter& emitter_;
  size_t due_at_ = usual_limit;
  uint64_t ticks_ = 0;
};

}  // namespace ripwalk::tracer
