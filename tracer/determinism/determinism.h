// Gives a program the same random bytes, time and core in every run, if the options ask for that.
#pragma once

#include <optional>

#include "tracer/determinism/first_core.h"
#include "tracer/determinism/virtual_clock.h"
#include "tracer/options.h"
#include "tracer/thread.h"

namespace ripwalk::tracer {

class Determinism {
 public:
  explicit Determinism(const TraceOptions& options);

  // Only the ids in the program's own namespace are the same in every run.
  pid_t shown_id(pid_t tid) const;
  // At an image's first instruction.
  void prepare_image(Thread& thread);
  void after_instruction(Thread& thread, const x86::Instruction& instruction, Registers& after) {
    if (clock_ && instruction.quirk != x86::Quirk::none) answer(thread, instruction, after);
  }
  // By an xsave, or by the kernel for a signal handler (engines/unused_state).
  void before_saving_registers(const Thread& thread) const {
    if (clock_) thread.tracee.mark_zeroed_registers_unused();
  }
  // These three are for thread.call.
  void before_system_call(Thread& thread);
  void after_system_call(Thread& thread);
  void abandon_system_call(Thread& thread);

 private:
  void answer(Thread& thread, const x86::Instruction& instruction, Registers& after);
  void write_random(const Process& process, AddressRange range);

  uint64_t next_random();

  std::optional<uint64_t> random_;
  std::optional<VirtualClock> clock_;  // only under --deterministic
  FirstCore first_core_;
  uint64_t cycles_ = 0;
};

}  // namespace ripwalk::tracer
