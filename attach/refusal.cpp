#include "attach/refusal.h"

#include <fmt/format.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "attach/proc.h"

namespace ripwalk::attach {
namespace {

bool may_trace_anything() { return status_of(getpid()).capabilities >> CAP_SYS_PTRACE & 1; }

int yama_scope() { return std::atoi(read_text("/proc/sys/kernel/yama/ptrace_scope").c_str()); }

// `lowest_scope` is the first level of Yama's ptrace_scope that forbids this use.
std::string system_policy(int lowest_scope, int error) {
  constexpr int forbidden_for_all = 3;
  const int scope = yama_scope();
  if (scope >= forbidden_for_all)
    return "Yama's ptrace_scope is 3, which forbids all tracing until a reboot; lower "
           "kernel.yama.ptrace_scope in /etc/sysctl.d and reboot";
  if (scope >= lowest_scope && !may_trace_anything())
    return fmt::format(
        "Yama's ptrace_scope is {}; run ripwalk with sudo, or 'sudo sysctl "
        "kernel.yama.ptrace_scope={}'",
        scope, lowest_scope - 1);
  return fmt::format(
      "ptrace is forbidden here ({}), as by a container's seccomp profile or a missing "
      "CAP_SYS_PTRACE; start the container with --cap-add=SYS_PTRACE",
      std::strerror(error));
}

// The kernel gives the /proc files of a non-dumpable process to root.
bool is_non_dumpable(pid_t pid, uid_t user) {
  struct stat file{};
  return stat(fmt::format("/proc/{}/mem", pid).c_str(), &file) == 0 && file.st_uid != user;
}

std::string attach_obstacle(pid_t pid, int error) {
  const auto status = status_of(pid);
  if (!status.state) return "no such process; find its id with 'pgrep' or 'ps'";
  if (is_kernel_thread(pid)) return "it is a kernel thread, which runs no program to trace";
  if (status.state == 'Z')
    return "it is a zombie: it has already ended, and only its parent can collect it";
  if (status.tracer)
    return fmt::format("it is already traced by PID {}; detach that tracer first", status.tracer);
  if (status.process == getpid()) return "it is ripwalk itself";
  if (may_trace_anything()) return system_policy(1, error);
  if (status.user != getuid())
    return fmt::format(
        "it is another user's process (uid {}) and ripwalk has no CAP_SYS_PTRACE; run ripwalk as "
        "that user or with sudo",
        status.user);
  if (is_non_dumpable(pid, status.user))
    return "it is setuid or not dumpable, and ripwalk has no CAP_SYS_PTRACE; run ripwalk with sudo";
  return system_policy(1, error);
}

}  // namespace

std::string explain_attach_refusal(pid_t pid, int error) {
  return fmt::format("can't attach to {}: {}", pid, attach_obstacle(pid, error));
}

std::string explain_launch_refusal(pid_t child, int error) {
  const pid_t tracer = status_of(child).tracer;
  if (tracer)
    return fmt::format(
        "can't trace the program: it is already traced by PID {}, which follows ripwalk's "
        "children; run ripwalk outside that tracer",
        tracer);
  return "can't trace the program: " + system_policy(2, error);
}

}  // namespace ripwalk::attach
