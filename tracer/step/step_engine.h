// The step engine, which defines a right trace: one PTRACE_SINGLESTEP an instruction, with
// registers and touched memory read before and after.
#pragma once

#include "attach/waiter.h"
#include "tracer/determinism/determinism.h"
#include "tracer/record/recorder.h"

namespace ripwalk::tracer {

struct Progress {
  uint64_t instructions = 0;
  std::optional<attach::Stop> stop;  // one that isn't the engine's own, still to be handled
};

class StepEngine {
 public:
  struct Services {
    attach::Waiter& waiter;
    Recorder& recorder;
    ScopeKeeper& scope;
    Determinism& determinism;
  };

  explicit StepEngine(const Services& services) : with_(services) {}

  // `site` is null if the instruction can't be decoded, and is no system call.
  Progress step(Thread& thread, KnownSite* site);

 private:
  Progress step_unknown(Thread& thread);
  Progress run_out_of_vdso(Thread& thread);
  void report_gap(Thread& thread);
  void record(Thread& thread, KnownSite& site, bool is_partial);

  Services with_;
  Registers after_;
  x86::Footprint footprint_;
  MemorySnapshot before_;
};

}  // namespace ripwalk::tracer
