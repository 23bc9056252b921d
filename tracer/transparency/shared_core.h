// When a launched program shares ripwalk's core, and when it must have its own cores back.
#pragma once

#include "attach/core_sharing.h"
#include "tracer/control/pending_call.h"

namespace ripwalk::tracer {

class SharedCore {
 public:
  // Not for a process that was found running, which would stay pinned if ripwalk were killed.
  void allow() { is_allowed_ = true; }

  // Before the thread runs under an engine.
  void share_with(pid_t tid) {
    if (is_allowed_) sharing_.pin(tid);
  }
  void release(pid_t tid) { sharing_.unpin(tid); }
  void forget(pid_t tid) { sharing_.forget(tid); }
  // At a system call's entry (hazards/affinity, hazards/affinity_inherited).
  void hide_from(const PendingCall& call);
  void tick();

 private:
  attach::CoreSharing sharing_;
  bool is_allowed_ = false;
  bool has_opened_status_ = false;
  uint32_t ticks_ = 0;
};

}  // namespace ripwalk::tracer
