// The burst engine of one process. It runs copies of the program's blocks that log their own
// results, so that one stop covers thousands of instructions; docs/engines.md has the whole story.
#pragma once

#include <string>

#include "tracer/burst/burst.h"
#include "tracer/step/step_engine.h"

namespace ripwalk::tracer::burst {

// Instructions such as rdtsc and rdrand, whose results --deterministic replaces.
enum class Chance : uint8_t { copied, stepped };

class Engine {
 public:
  Engine(Process& process, attach::Waiter& waiter, Recorder& recorder, Chance chance);

  // Runs and records at most `budget` instructions. If that is none, and there is no stop either,
  // the next instruction has to be single-stepped.
  Progress run(Thread& thread, uint64_t budget);

  // The thread is at the call's entry. True if the area had to leave the process first; the thread
  // then stands before the call again.
  bool make_way(Thread& thread, const SyscallRequest& request);
  // Leaves nothing behind in the process. The thread must be fit for an attach::Injection.
  void withdraw(Thread& thread);
  void forget_code(AddressRange range) { cache_.forget(range); }
  void forget_all_code() { cache_.restart(); }

  // Empty unless it has given up.
  const std::string& obstacle() const { return obstacle_; }

 private:
  KnownSite* site_to_copy(Address rip) const;
  bool install(Thread& thread);

  Process& process_;
  attach::Waiter& waiter_;
  Recorder& recorder_;
  Chance chance_;
  SharedArea area_;
  CodeCache cache_;
  std::optional<Burst> unsettled_;
  std::optional<Address> refused_;
  std::string obstacle_;
};

}  // namespace ripwalk::tracer::burst
