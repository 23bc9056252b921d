// Keeps ripwalk and the threads that it steps on one core. They only ever take turns, and waking
// another core for each turn makes a step three times as slow.
#pragma once

#include <sched.h>
#include <sys/types.h>

#include <unordered_map>

namespace ripwalk::attach {

// A thread gets its own set of cores back before anything can see or inherit it (hazards/affinity).
class CoreSharing {
 public:
  CoreSharing();
  CoreSharing(const CoreSharing&) = delete;
  ~CoreSharing();

  // Does nothing to a thread that may not run on ripwalk's core.
  void pin(pid_t tid) {
    if (tid != latest_) pin_other(tid);
  }
  void unpin(pid_t tid);
  void unpin_all();
  // It has ended, and its id may be reused.
  void forget(pid_t tid);
  // Lets the kernel move ripwalk to a quieter core, at its next wake-up. The threads then follow.
  void loosen();

 private:
  struct Pinned {
    cpu_set_t own;
    int core;
  };

  void pin_other(pid_t tid);

  cpu_set_t ripwalks_own_{};
  int core_ = -1;
  bool may_move_ = false;
  pid_t latest_ = 0;
  std::unordered_map<pid_t, Pinned> pinned_;
};

}  // namespace ripwalk::attach
