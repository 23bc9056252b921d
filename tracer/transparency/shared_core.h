// Keeps ripwalk and the threads that it steps on one core. They only ever take turns, and waking
// another core for each turn makes a step three times as slow.
#pragma once

#include <sched.h>
#include <sys/types.h>

#include <unordered_map>

#include "tracer/control/pending_call.h"

namespace ripwalk::tracer {

// A thread gets its own set of cores back before anything can see or inherit it (hazards/affinity).
class SharedCore {
 public:
  SharedCore();
  SharedCore(const SharedCore&) = delete;
  ~SharedCore();

  // Not for a process that was found running, which would stay pinned if ripwalk were killed.
  void allow() { is_allowed_ = true; }
  // Before the thread runs under an engine. Does nothing to a thread that may not run on ripwalk's
  // core.
  void pin(pid_t tid) {
    if (is_allowed_ && tid != latest_) pin_other(tid);
  }
  void unpin(pid_t tid);
  // It has ended, and its id may be reused.
  void forget(pid_t tid);
  // At a system call's entry (hazards/affinity, hazards/affinity_inherited).
  void hide_from(const PendingCall& call);
  void tick();

 private:
  struct Pinned {
    cpu_set_t own;
    int core;
  };

  void pin_other(pid_t tid);
  void unpin_all();
  // Lets the kernel move ripwalk to a quieter core, at its next wake-up. The threads then follow.
  void loosen();

  cpu_set_t ripwalks_own_{};
  bool is_allowed_ = false;
  bool has_opened_status_ = false;
  uint32_t ticks_ = 0;
  int core_ = -1;
  bool may_move_ = false;
  pid_t latest_ = 0;
  std::unordered_map<pid_t, Pinned> pinned_;
};

}  // namespace ripwalk::tracer
