// Gets a thread through exactly one instruction, also those that a plain single-step gets wrong.
#pragma once

#include <optional>

#include "attach/waiter.h"
#include "tracer/thread.h"

namespace ripwalk::tracer {

struct Outcome {
  bool finished = false;
  std::optional<attach::Stop> stop;  // the program's own business: a signal, a group stop, death
};

// Unless the stop is a death, the tracee's registers have been fetched; thread.registers are still
// those from before.
class Stepper {
 public:
  Stepper(Thread& thread, attach::Waiter& waiter) : thread_(thread), waiter_(waiter) {}

  Outcome step(const x86::Instruction& instruction);
  Outcome step_once();
  // Natively, under a debug register. Nothing if the system refuses that.
  std::optional<Outcome> run_to(Address address);

 private:
  Outcome resume(attach::Resume how);
  Outcome step_until_done(const x86::Instruction& instruction);
  Outcome step_onto_int3(Address next);
  void move_to(Address address);
  Address rip() const { return {thread_.tracee.raw().rip}; }

  Thread& thread_;
  attach::Waiter& waiter_;
};

}  // namespace ripwalk::tracer
