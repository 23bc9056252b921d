#include "tracer/transparency/restarts.h"

#include <algorithm>
#include <cerrno>

#include "attach/restart.h"

namespace ripwalk::tracer {
namespace {

constexpr size_t epoll_timeout_argument = 3;

bool is_fragile(Role role) { return role == Role::fragile || role == Role::fragile_with_own_mask; }

// In milliseconds; 0 for any other call, or one that has none.
int32_t epoll_timeout(const PendingCall& call) {
  if (call.name() != "epoll_wait" && call.name() != "epoll_pwait") return 0;
  return std::max(0, static_cast<int32_t>(call.request.args[epoll_timeout_argument]));
}

void set_timeout(attach::Tracee& tracee, const PendingCall& call, uint64_t value) {
  user_regs_struct registers = tracee.raw();
  registers.*attach::argument_registers(call.request.abi)[epoll_timeout_argument] = value;
  tracee.write_raw(registers);
}

}  // namespace

bool arrange_restart(attach::Tracee& tracee, Architecture abi, Role role) {
  user_regs_struct registers = tracee.raw();
  if (is_fragile(role) && attach::result_of(registers, abi) == -EINTR) {
    registers.rax = attach::restart_unless_handled;
    tracee.write_raw(registers);
  }
  return attach::will_restart(registers, abi);
}

bool cancel_restart(attach::Tracee& tracee, const PendingCall& call) {
  user_regs_struct registers = tracee.raw();
  if (!is_fragile(call.role) ||
      attach::result_of(registers, call.request.abi) != attach::restart_unless_handled)
    return false;
  registers.rax = -EINTR;
  registers.orig_rax = attach::no_system_call;  // so that no later stop arranges it again
  tracee.write_raw(registers);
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
