#include "tracer/transparency/signal_mask.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace ripwalk::tracer {
namespace {

using attach::signal_set;

constexpr uint64_t hold_instructions = 2000;

// Whether the signal comes by itself, however little the program gets done.
bool may_recur(const siginfo_t& info, pid_t process) {
  if (info.si_code == SI_TIMER) return true;
  if (info.si_code <= 0) return info.si_pid != process || info.si_signo == SIGURG;
  return signal_set(info.si_signo) & signal_set(SIGALRM, SIGVTALRM, SIGPROF);
}

}  // namespace

// Blocks the program's own signals, with these changes.
void SignalMask::set(const attach::Tracee& tracee, attach::SignalSet added,
                     attach::SignalSet removed) {
  const auto wanted = [&] { return (own_ | added) & ~removed; };
  // Setting it cancels the kernel's plan to restore it after sigsuspend (hazards/trap_suspend).
  if (real_ == wanted()) return;
  // The kernel unblocks a signal that it forces on the thread (hazards/forced_signals).
  constexpr attach::SignalSet forcible = signal_set(SIGSYS, SIGSEGV, SIGBUS, SIGILL, SIGFPE);
  if (const attach::SignalSet blocked = own_ & real_ & forcible)
    own_ &= ~blocked | tracee.blocked_signals();
  // Until the request is over, a crash handler must assume that the mask isn't the program's.
  real_ = ~own_;
  tracee.set_blocked_signals(wanted());
  real_ = wanted();
}

void SignalMask::learn(const attach::Tracee& tracee) {
  const attach::SignalSet before = own_;
  own_ = real_ = tracee.blocked_signals();
  // A handler may leave by siglongjmp (hazards/timer_longjmp).
  if (handled_ & before & ~own_) note_handler_end();
}

void SignalMask::disguise(const attach::Tracee& tracee) { set(tracee, held_, signal_set(SIGTRAP)); }

void SignalMask::reveal(const attach::Tracee& tracee, attach::SignalSet extra) {
  held_ &= extra;
  set(tracee, extra, 0);
  if (waiting_trap_ && !std::exchange(trap_is_resent_, true))
    syscall(SYS_tkill, tracee.tid(), SIGTRAP);
}

SignalMask SignalMask::inherited() const {
  SignalMask child;
  child.own_ = own_;
  child.real_ = real_;
  return child;
}

void SignalMask::note_delivery(const siginfo_t& info, pid_t process) {
  if (!may_recur(info, process)) return;
  recurring_ |= signal_set(info.si_signo);
  handled_ |= signal_set(info.si_signo);
}

void SignalMask::note_handler_end() {
  handled_ &= own_;
  // All of them, or two timers could take turns for ever (hazards/timer_two_storms).
  held_ = recurring_;
  hold_left_ = hold_instructions;
}

void SignalMask::count(uint64_t instructions) {
  hold_left_ -= std::min(hold_left_, instructions);
  if (hold_left_ == 0) held_ = 0;
}

bool SignalMask::keeps_trap(const attach::Tracee& tracee) {
  siginfo_t info = tracee.signal_info();
  if (info.si_code > 0) return false;
  // Seen from inside a pid namespace, a sender outside it has the id 0 (kernel/trap_sender).
  const bool is_ours = info.si_pid == getpid() || info.si_pid == 0;
  if (trap_is_resent_ && is_ours) tracee.set_signal_info(info = *waiting_trap_);
  trap_is_resent_ = false;
  // With its own mask in force, as in sigsuspend, the kernel was right to deliver it.
  const bool must_wait = blocks(SIGTRAP) && !(real_ & signal_set(SIGTRAP));
  waiting_trap_ = must_wait ? std::optional(info) : std::nullopt;
  return must_wait;
}

}  // namespace ripwalk::tracer
