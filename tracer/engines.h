// Runs a thread's user code with whichever engine suits.
#pragma once

#include "tracer/options.h"
#include "tracer/step/step_engine.h"

namespace ripwalk::tracer {

class Engines {
 public:
  Engines(const TraceOptions& options, const StepEngine::Services& services)
      : options_(options), step_(services) {}

  // Runs at most `budget` instructions, and no system call. `site` is the first; null if it can't
  // be decoded.
  Progress run(Thread& thread, KnownSite* site, uint64_t budget);
  // The thread is about to be detached, and is fit for an attach::Injection.
  void leave(Thread& thread);
  void summarize(TraceResult& result) const;

 private:
  const TraceOptions& options_;
  StepEngine step_;
  uint64_t stepped_ = 0;
};

}  // namespace ripwalk::tracer
