// One run of a thread through copied code, from an original address to an original address.
#pragma once

#include "attach/waiter.h"
#include "tracer/burst/replay.h"
#include "tracer/burst/shared_area.h"

namespace ripwalk::tracer::burst {

class Burst {
 public:
  // Lets the thread run at most `budget` instructions from `first` on, and waits until it stops.
  // With no limit to the budget it may run on to a system call's entry. The thread is then
  // Activity::in_kernel, and the waiter still has that stop to report.
  Burst(Thread& thread, attach::Waiter& waiter, const SharedArea& area, CodeCache& cache,
        const Block& first, uint64_t budget);

  // Records what ran, and puts the thread where it would be had it run its own code.
  uint64_t settle(Recorder& recorder);
  // For when settle() was cut short by a failure: does the same, but records nothing.
  void abandon(Recorder& recorder);

  // One that the program would have met by itself.
  const std::optional<attach::Stop>& stop() const { return stop_; }
  // The next instruction has faulted, or its copy has refused it.
  bool must_step() const { return must_step_; }

 private:
  void prepare(uint64_t budget, const Block& first) const;
  void classify(const attach::Stop& stop, std::optional<CodeOffset> budget_trap);
  void learn_from(const Replay& replay, const Block* block);
  AddressRange code() const { return {area_.address_of(layout::code), area_.range().end}; }

  Thread& thread_;
  const SharedArea& area_;
  CodeCache& cache_;
  Registers start_;
  std::optional<CodeOffset> position_;  // none if the thread has died or entered a call
  std::optional<attach::Stop> stop_;
  bool has_trapped_ = false;  // at a trap that the translator wrote
  bool has_entered_call_ = false;
  bool must_step_ = false;
};

}  // namespace ripwalk::tracer::burst
