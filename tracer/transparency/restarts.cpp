#include "tracer/transparency/restarts.h"

#include <algorithm>
#include <cerrno>

#include "attach/proc.h"
#include "attach/restart.h"

namespace ripwalk::tracer {
namespace {

constexpr size_t epoll_timeout_argument = 3;
// A wake-up can leave no signal behind, as when another thread takes it. But this many in one call
// mean that EINTR is the call's own answer.
constexpr uint32_t most_unexplained_failures = 1000;

bool is_fragile(Role role) { return role == Role::fragile || role == Role::fragile_with_own_mask; }

// In milliseconds; 0 for any other call, or one that has none.
int32_t epoll_timeout(const PendingCall& call) {
  if (call.name() != "epoll_wait" && call.name() != "epoll_pwait") return 0;
  return std::max(0, static_cast<int32_t>(call.request.args[epoll_timeout_argument]));
}

void set_timeout(attach::Tracee& tracee, const PendingCall& call, uint64_t value) {
  tracee.write_raw(attach::argument_registers(call.request.abi)[epoll_timeout_argument], value);
}

bool has_signal_due(pid_t tid) {
  const auto status = attach::status_of(tid);
  return status.pending & ~status.blocked;
}

void fail_for_good(attach::Tracee& tracee) {
  user_regs_struct registers = tracee.raw();
  registers.rax = -EINTR;
  registers.orig_rax = attach::no_system_call;  // so that no later stop arranges a restart
  tracee.write_raw(registers);
}

}  // namespace

bool arrange_restart(attach::Tracee& tracee, Architecture abi, Role role) {
  if (is_fragile(role) && attach::result_of(tracee.raw(), abi) == -EINTR)
    tracee.write_raw(&user_regs_struct::rax, restart_unless_handled);
  return attach::will_restart(tracee.raw(), abi);
}

bool arrange_restart_at_exit(attach::Tracee& tracee, PendingCall& call) {
  if (is_fragile(call.role) && attach::result_of(tracee.raw(), call.request.abi) == -EINTR &&
      !has_signal_due(tracee.tid())) {
    if (++call.unexplained_failures > most_unexplained_failures) {
      fail_for_good(tracee);
      return false;
    }
    tracee.interrupt();
  }
  return arrange_restart(tracee, call.request.abi, call.role);
}

bool cancel_restart(attach::Tracee& tracee, const PendingCall& call) {
  if (!is_fragile(call.role) ||
      attach::result_of(tracee.raw(), call.request.abi) != restart_unless_handled)
    return false;
  fail_for_good(tracee);
  return true;
}

void shorten_timeout(attach::Tracee& tracee, const PendingCall& call) {
  const int64_t waited =
      (std::chrono::steady_clock::now() - call.began) / std::chrono::milliseconds(1);
  if (const int32_t timeout = epoll_timeout(call))
    set_timeout(tracee, call, std::max<int64_t>(0, timeout - waited));
}

void restore_timeout(attach::Tracee& tracee, const PendingCall& call) {
  if (epoll_timeout(call)) set_timeout(tracee, call, call.request.args[epoll_timeout_argument]);
}

}  // namespace ripwalk::tracer
