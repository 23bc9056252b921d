// Tells how deep a longjmp lands in 32-bit code. There rsp alone doesn't: it comes back with
// setjmp's argument still pushed, and so below the return slot of a later call that had none.
#pragma once

#include <vector>

#include "model/call_stack.h"

namespace ripwalk::tracer {

class ReturnPoints {
 public:
  // `calls` has just followed a `ret`.
  void note(const Registers& after, const CallStack& calls);
  // `calls` has just followed a jump that ended a call. If it went where an earlier call returned
  // to, the calls that were made since then end too.
  void land(const Registers& after, CallStack& calls) const;

 private:
  struct Point {
    Address rip;
    Address rsp;
    size_t open_calls = 0;
  };

  std::vector<Point> points_;  // of the functions that are still running, outermost first
};

}  // namespace ripwalk::tracer
