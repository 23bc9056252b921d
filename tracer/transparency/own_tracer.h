// Notices a program that is about to ptrace itself. A thread can have only one tracer, so ripwalk
// must detach first.
#pragma once

#include <sched.h>
#include <sys/prctl.h>

#include "symbols/loaded_file.h"
#include "tracer/control/pending_call.h"

namespace ripwalk::tracer {

// To look for leaks, LeakSanitizer stops the program from a child that no tracer can follow, and
// names that child to Yama first (kernel/leaky).
class OwnTracer {
 public:
  // Such a program has to stop at its system calls to the very end.
  static bool is_expected_in(const symbols::LoadedFile& executable) {
    return executable.has_dynamic_name("__asan_") || executable.has_dynamic_name("__lsan_");
  }

  // For each finished call; a failed one's result is 0. The prctl fails where there is no Yama.
  void follow(const PendingCall& call, uint64_t result) {
    const auto& args = call.request.args;
    if (call.name() == "clone" && (args[0] & CLONE_UNTRACED)) child_ = result;
    if (child_ && call.name() == "prctl" && args[0] == PR_SET_PTRACER && args[1] == child_)
      is_invited_ = true;
  }
  bool is_invited() const { return is_invited_; }

 private:
  uint64_t child_ = 0;
  bool is_invited_ = false;
};

}  // namespace ripwalk::tracer
