// Gets a thread through exactly one instruction, also those that a plain single-step gets wrong.
#pragma once

#include <optional>

#include "attach/waiter.h"
#include "tracer/thread.h"

namespace ripwalk::tracer {

struct Outcome {
  bool finished = false;
  std::optional<attach::Stop> stop;  // the program's own business: a signal, a group stop, death
  bool is_asleep = false;            // in a page fault; conclude() must get its next stop
};

// Unless the thread is dead or asleep, the tracee's registers have been fetched. thread.registers
// are still those from before.
class Stepper {
 public:
  // `site` is null if the instruction can't be decoded.
  Stepper(Thread& thread, KnownSite* site, attach::Waiter& waiter)
      : thread_(thread), site_(site), waiter_(waiter) {}

  Outcome step();
  // Natively, up to a breakpoint. Nothing if none can be set.
  std::optional<Outcome> run_to(Address address);

  // Ends thread.step at this stop, and takes out of the process what the step put there. It needs
  // no heap, and may be repeated.
  static Outcome conclude(Thread& thread, const attach::Stop& stop);

 private:
  Outcome resume(attach::Resume how, std::optional<StartedStep::Patch> patch = std::nullopt);
  Outcome step_once(std::optional<StartedStep::Patch> patch = std::nullopt);
  Outcome step_until_done();
  Outcome step_onto_int3(Address next);
  std::optional<StartedStep::Patch> patch_for(Address address) const;
  bool is_unchanged() const;

  Thread& thread_;
  KnownSite* site_;
  attach::Waiter& waiter_;
  bool was_woken_ = false;  // from a page fault, to take a patch out
};

}  // namespace ripwalk::tracer
