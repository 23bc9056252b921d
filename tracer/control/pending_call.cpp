#include "tracer/control/pending_call.h"

#include <unordered_map>

#include "abi/functions/words.h"
#include "abi/syscalls/names.h"

namespace ripwalk::tracer {

Role role_of(const SyscallRequest& request) {
  static const auto roles = [] {
    std::unordered_map<std::string_view, Role> map;
    const auto add = [&](Role role, std::string_view names) {
      for (const std::string_view each : abi::words_of(names)) map.emplace(each, role);
    };
    add(Role::exit_thread, "exit");
    add(Role::exit_process, "exit_group");
    add(Role::exec, "execve execveat");
    add(Role::clone, "clone clone3 fork vfork");
    add(Role::mapping, "mmap mmap2 munmap mprotect pkey_mprotect mremap shmat shmdt");
    add(Role::heap, "brk");
    add(Role::signal_action, "rt_sigaction sigaction signal");
    add(Role::signal_mask, "rt_sigprocmask sigprocmask ssetmask");
    add(Role::signal_stack, "sigaltstack");
    add(Role::signal_return, "rt_sigreturn sigreturn");
    add(Role::rseq, "rseq");
    add(Role::yield, "sched_yield");
    // signal(7), "Interruption of system calls and library functions by stop signals", and those
    // that return what they have done so far.
    add(Role::fragile,
        "epoll_wait semop semtimedop semtimedop_time64 rt_sigtimedwait rt_sigtimedwait_time64 "
        "io_getevents accept accept4 connect socketcall ipc getrandom "
        "read readv preadv2 recvfrom recvmsg recvmmsg recvmmsg_time64 "
        "write writev pwritev2 sendto sendmsg sendmmsg sendfile sendfile64 splice vmsplice");
    add(Role::fragile_with_own_mask, "epoll_pwait epoll_pwait2 io_uring_enter");
    return map;
  }();
  const std::string name = abi::syscall_name(request.abi, request.number);
  if (name.starts_with("epoll_pwait") && request.args[4] == 0) return Role::fragile;
  const auto found = roles.find(name);
  return found == roles.end() ? Role::none : found->second;
}

}  // namespace ripwalk::tracer
