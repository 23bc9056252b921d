// The burst engine of one process. It runs copies of the program's blocks that log their own
// results, so that one stop covers thousands of instructions; docs/engines.md has an overview.
//
// Addresses aren't logged: the step engine's functions work them out from the registers. A direct
// branch is linked to its target's copy, and an indirect one looks that up in a table. A missing
// copy stops the program with an int3, and a full code cache drops all copies.
#pragma once

#include <string>

#include "tracer/burst/burst.h"
#include "tracer/step/step_engine.h"

namespace ripwalk::tracer::burst {

// Instructions such as rdtsc and rdrand, whose results --deterministic replaces.
enum class Nondeterminism : uint8_t { copied, stepped };

class Engine {
 public:
  Engine(Process& process, attach::Waiter& waiter, Recorder& recorder,
         Nondeterminism nondeterminism);

  // Runs and records at most `budget` instructions. If that is none, and there is no stop either,
  // the next instruction has to be single-stepped.
  Progress run(Thread& thread, uint64_t budget);

  // The thread that is in a burst. It is there between turns only if it has fallen asleep. No other
  // can then have a burst, and the copies and their sites must stay.
  const Thread* occupant() const { return burst_ ? &burst_->thread() : nullptr; }
  // For the occupant's next stop.
  Progress finish(const attach::Stop& stop);
  // The same after a crash of ripwalk; see Burst::abandon().
  void abandon(const attach::Stop& stop);

  // The thread is at the call's entry. True if the area had to leave the process first; the thread
  // then stands before the call again.
  bool make_way(Thread& thread, const SyscallRequest& request);
  // Leaves nothing behind in the process, unless there is an occupant. The thread must be fit for
  // an attach::Injection.
  // False if the thread is frozen, so that it has to be tried again.
  bool withdraw(Thread& thread);
  bool is_installed() const { return area_.is_installed(); }

  void forget_code(AddressRange range) { cache_.forget(range); }
  void forget_all_code();

  // Empty unless it has given up.
  const std::string& obstacle() const { return obstacle_; }

 private:
  KnownSite* site_to_copy(Address rip) const;
  bool install(Thread& thread);

  Process& process_;
  attach::Waiter& waiter_;
  Recorder& recorder_;
  Nondeterminism nondeterminism_;
  SharedArea area_;
  CodeCache cache_;
  std::optional<Burst> burst_;
  std::optional<Address> refused_;
  std::string obstacle_;
  bool is_stuck_ = false;  // the area could not be unmapped, so calls go ahead in spite of it
};

}  // namespace ripwalk::tracer::burst
