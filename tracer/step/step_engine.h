// The step engine, the reference for a correct trace: one PTRACE_SINGLESTEP for each instruction,
// with registers and touched memory read before and after.
#pragma once

#include "attach/waiter.h"
#include "tracer/determinism/determinism.h"
#include "tracer/record/recorder.h"
#include "tracer/step/stepper.h"

namespace ripwalk::tracer {

struct Progress {
  uint64_t instructions = 0;
  std::optional<attach::Stop> stop;  // one that isn't the engine's own, still to be handled
  bool is_asleep = false;            // in a page fault; the engine must get the thread's next stop
};

class StepEngine {
 public:
  StepEngine(attach::Waiter& waiter, Recorder& recorder, ScopeKeeper& scope,
             Determinism& determinism)
      : waiter_(waiter), recorder_(recorder), scope_(scope), determinism_(determinism) {}

  // `site` is null if the instruction can't be decoded, and is no system call.
  Progress step(Thread& thread, KnownSite* site);
  // The thread fell asleep in its step, and has now stopped.
  Progress finish_after_sleep(Thread& thread, const attach::Stop& stop);

 private:
  Progress finish(Thread& thread, KnownSite& site, const Outcome& outcome);
  Progress finish_unprepared(Thread& thread, KnownSite* site, const Outcome& outcome);
  Progress finish_with_gap(Thread& thread, const Outcome& outcome);
  std::optional<Outcome> run_out_of_vdso(Thread& thread);
  void record(Thread& thread, KnownSite& site, bool is_partial);

  attach::Waiter& waiter_;
  Recorder& recorder_;
  ScopeKeeper& scope_;
  Determinism& determinism_;
  Registers after_;
  x86::Footprint footprint_;
  MemorySnapshot before_;
};

}  // namespace ripwalk::tracer
