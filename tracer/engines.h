// Runs a thread's user code with whichever engine suits.
#pragma once

#include "tracer/options.h"
#include "tracer/step/step_engine.h"
#include "tracer/transparency/shared_core.h"

namespace ripwalk::tracer {

class Engines {
 public:
  Engines(const TraceOptions& options, uint64_t steps_before_bursts, attach::Waiter& waiter,
          Recorder& recorder, SharedCore& core, StepEngine& step)
      : options_(options),
        steps_before_bursts_(steps_before_bursts),
        waiter_(waiter),
        recorder_(recorder),
        core_(core),
        step_(step) {}

  // Runs at most `budget` instructions, and no system call. `site` is the first; null if it can't
  // be decoded.
  Progress run(Thread& thread, KnownSite* site, uint64_t budget);
  // The thread fell asleep in run(), and has now stopped.
  Progress finish_after_sleep(Thread& thread, const attach::Stop& stop);

  // The thread is at the call's entry. True if it has been put back before the call.
  static bool postpones(Thread& thread, const SyscallRequest& request);
  void summarize(TraceResult& result) const;

 private:
  bool wants_bursts() const;
  Progress run_burst(Thread& thread, uint64_t budget);

  const TraceOptions& options_;
  uint64_t steps_before_bursts_;  // under Engine::automatic
  attach::Waiter& waiter_;
  Recorder& recorder_;
  SharedCore& core_;
  StepEngine& step_;
  uint64_t stepped_ = 0;
  uint64_t in_bursts_ = 0;
  std::string why_no_bursts_;
};

}  // namespace ripwalk::tracer
