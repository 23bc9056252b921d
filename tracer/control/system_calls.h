// Follows a thread through a system call, and records the call once, however often it is restarted.
#pragma once

#include "tracer/determinism/determinism.h"
#include "tracer/record/memory_imager.h"
#include "tracer/record/recorder.h"

namespace ripwalk::tracer {

// System calls run under PTRACE_SYSCALL: a step would leave the trap flag in r11 (hazards/tf_r11).
class SystemCalls {
 public:
  SystemCalls(Emitter& emitter, Recorder& recorder, ScopeKeeper& scope, MappingTracker& mappings,
              MemoryImager& imager, Determinism& determinism)
      : emitter_(emitter),
        recorder_(recorder),
        scope_(scope),
        mappings_(mappings),
        imager_(imager),
        determinism_(determinism) {}

  void enter(Thread& thread, const SyscallRequest& request);
  // Gives the role of the call that has finished; none if it is to be restarted.
  Role exit(Thread& thread);
  // At any other stop: finds a call that the stop has interrupted, and sees that it is restarted.
  void notice_interruption(Thread& thread);
  void notice_group_stop(Thread& thread);
  // The kernel won't restart the call after all.
  void finish_interrupted(Thread& thread, const user_regs_struct& interrupted);
  // For a call that doesn't return.
  void record_unfinished(Thread& thread);
  // Those that were recorded or ran under an engine.
  uint64_t made() const { return made_; }

 private:
  void begin(Thread& thread, const SyscallRequest& request);
  void finish(Thread& thread, const Registers& after);
  void record(Thread& thread, const Registers& after, abi::FinishedSyscall finished);
  void follow_effects(Thread& thread, const PendingCall& call, uint64_t result);
  void return_from_handler(Thread& thread);

  Emitter& emitter_;
  Recorder& recorder_;
  ScopeKeeper& scope_;
  MappingTracker& mappings_;
  MemoryImager& imager_;
  Determinism& determinism_;
  uint64_t made_ = 0;
};

}  // namespace ripwalk::tracer
