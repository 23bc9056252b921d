#include "tracer/transparency/dispositions.h"

#include <sys/syscall.h>

#include <utility>

#include "attach/injection.h"
#include "attach/proc.h"

namespace ripwalk::tracer {
namespace {

using attach::signal_set;

constexpr attach::SignalSet ignored_by_default = signal_set(SIGCHLD, SIGCONT, SIGURG, SIGWINCH);
constexpr attach::SignalSet stopping = signal_set(SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU);

// SIG_DFL and SIG_IGN, in the first word of the kernel's struct sigaction.
constexpr uint32_t default_handler = 0;
constexpr uint32_t ignoring_handler = 1;

constexpr uint64_t rt_sigaction_in(Architecture abi) {
  return abi == Architecture::x86_64 ? SYS_rt_sigaction : 174;
}

}  // namespace

void Dispositions::learn_with_trap(pid_t tid) {
  const auto status = attach::status_of(tid);
  if (!status.state) return;
  ignored_ = status.ignored;
  caught_ = status.caught;
  is_init_ = status.is_init;
}

void Dispositions::learn(pid_t tid) {
  const attach::SignalSet trap = ignored_ & signal_set(SIGTRAP);
  learn_with_trap(tid);
  ignored_ |= trap;
}

attach::SignalSet Dispositions::ignored() const {
  const attach::SignalSet by_default =
      is_init_ ? ~signal_set(SIGKILL, SIGSTOP) : ignored_by_default;
  return ignored_ | (by_default & ~caught_);
}

Disposition Dispositions::of(const siginfo_t& info) const {
  const attach::SignalSet signal = signal_set(info.si_signo);
  if (caught_ & signal) return Disposition::handle;
  if ((ignored() & signal) && !attach::is_exception(info)) return Disposition::ignore;
  return stopping & signal ? Disposition::stop : Disposition::kill;
}

void Dispositions::repair(attach::Tracee& tracee, const attach::ProcessMemory& memory,
                          attach::Waiter& waiter) {
  if (!std::exchange(is_damaged_, false) || !ignores_trap()) return;
  // A seccomp filter might kill the process for our sigaction call, so leave SIGTRAP fatal
  // (hazards/trap_ignored_filter).
  if (attach::has_own_filter(tracee.tid())) return;
  attach::Injection injection(tracee, memory, waiter);
  const uint64_t sigaction = rt_sigaction_in(tracee.architecture());
  // The trap has left the rest of the action alone.
  const std::optional<Address> action = injection.place({});
  if (action && injection.call(sigaction, {SIGTRAP, 0, action->value, sizeof ignored_}) == 0 &&
      memory.read_word(*action, tracee.architecture()) == default_handler) {
    memory.write_value(*action, ignoring_handler);
    injection.call(sigaction, {SIGTRAP, action->value, 0, sizeof ignored_});
  }
  is_damaged_ = injection.is_frozen();
}

void Dispositions::mend_old_action(const SyscallRequest& request,
                                   const attach::ProcessMemory& memory) const {
  const auto& args = request.args;
  if (request.number == rt_sigaction_in(request.abi) && args[0] == SIGTRAP && args[2] &&
      ignores_trap())
    memory.write_value({args[2]}, ignoring_handler);
}

}  // namespace ripwalk::tracer
