// A clock that moves only when it is read and when the program sleeps.
#pragma once

#include <chrono>

#include "attach/process_memory.h"
#include "tracer/control/pending_call.h"

namespace ripwalk::tracer {

// Sleeps and time-outs still take their real time, so the program keeps in step with the world.
class VirtualClock {
 public:
  // Turns a deadline on this clock into one on the kernel's, until after().
  void before(PendingCall& call, const attach::ProcessMemory& memory);
  // Overwrites the times that the call gave. Gives its result.
  int64_t after(PendingCall& call, int64_t result, const attach::ProcessMemory& memory);

 private:
  std::chrono::nanoseconds now(clockid_t clock) const;
  std::chrono::nanoseconds read(clockid_t clock);

  std::chrono::nanoseconds elapsed_{};
};

}  // namespace ripwalk::tracer
