// What a process does with each signal.
#pragma once

#include "attach/process_memory.h"
#include "attach/tracee.h"
#include "attach/waiter.h"

namespace ripwalk::tracer {

enum class Disposition : uint8_t { ignore, handle, stop, kill };

// One trap turns an ignored SIGTRAP back into a fatal one (hazards/trap_ignored), so that
// disposition is remembered, and put back before the kernel or the program can notice.
class Dispositions {
 public:
  // For when no trap of the tracer's can have come since the program last set SIGTRAP.
  void learn_with_trap(pid_t tid);
  void learn(pid_t tid);
  Disposition of(const siginfo_t& info) const;
  // Pid 1 of a namespace drops the signals that it has no handler for: if traced, even its faults.
  bool is_init() const { return is_init_; }
  // Natively these never interrupt a system call; under ptrace they do.
  attach::SignalSet ignored() const;

  bool ignores_trap() const { return ignored_ & attach::signal_set(SIGTRAP); }
  void note_tracer_trap() { is_damaged_ = ignores_trap(); }
  bool needs_repair() const { return is_damaged_; }
  // The thread must be fit for an attach::Injection. If it is frozen, the repair is still needed.
  void repair(attach::Tracee& tracee, const attach::ProcessMemory& memory, attach::Waiter& waiter);
  // After any system call. Another thread's breakpoint may have reset an ignored SIGTRAP an instant
  // before this one asked for its action.
  void mend_old_action(const SyscallRequest& request, const attach::ProcessMemory& memory) const;

 private:
  attach::SignalSet ignored_ = 0;
  attach::SignalSet caught_ = 0;
  bool is_init_ = false;
  bool is_damaged_ = false;
};

}  // namespace ripwalk::tracer
