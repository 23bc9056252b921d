// The signals that a thread has blocked, and those that are really blocked while it is traced.
#pragma once

#include <csignal>
#include <optional>

#include "attach/tracee.h"

namespace ripwalk::tracer {

// One trap while SIGTRAP is blocked resets its handler and unblocks it (hazards/trap_blocked), so
// it is unblocked while user code runs. And a timer can fire faster than its handler is stepped
// (hazards/timer_storm), so its signal is held for a while after each handler.
class SignalMask {
 public:
  bool blocks(int signal) const { return own_ & attach::signal_set(signal); }

  // After anything that may have changed the mask, which must have been the program's own.
  void learn(const attach::Tracee& tracee);
  // Before user code runs.
  void disguise(const attach::Tracee& tracee);
  // Before the kernel looks at the mask. Held signals are released, unless they are in `extra`.
  void reveal(const attach::Tracee& tracee, attach::SignalSet extra = 0);
  bool is_revealed() const { return real_ == own_; }
  // For the thread that this one has just made.
  SignalMask inherited() const;
  // Gives that thread the program's own mask, whichever it has inherited.
  void impose_on(const attach::Tracee& child) const { child.set_blocked_signals(own_); }

  void note_delivery(const siginfo_t& info, pid_t process);
  void note_handler_end();
  attach::SignalSet held() const { return held_; }
  // How many instructions may run before disguise() is due again.
  uint64_t steady_for() const { return held_ ? hold_left_ : UINT64_MAX; }
  void count(uint64_t instructions);
  void end_hold() { count(UINT64_MAX); }

  // A SIGTRAP that arrives while the program has it blocked waits here, and is pending in the
  // kernel during system calls. Gives whether this one has to wait.
  bool keeps_trap(const attach::Tracee& tracee);

 private:
  void set(const attach::Tracee& tracee, attach::SignalSet added, attach::SignalSet removed);

  attach::SignalSet own_ = 0;
  attach::SignalSet real_ = 0;
  attach::SignalSet recurring_ = 0;  // those that have come by themselves
  attach::SignalSet handled_ = 0;    // those of them whose handlers are running
  attach::SignalSet held_ = 0;
  uint64_t hold_left_ = 0;
  std::optional<siginfo_t> waiting_trap_;
  bool trap_is_resent_ = false;
};

}  // namespace ripwalk::tracer
