// The table of system calls, after their manual pages and the kernel's uapi headers.
#include "abi/syscalls/signature.h"

#include <span>
#include <unordered_map>

#include "abi/functions/words.h"

namespace ripwalk::abi::syscalls {
namespace {

using enum Shape;
using enum When;
using enum Writes;

struct Row {
  std::string_view names;  // separated by spaces
  std::initializer_list<Parameter> parameters;
  Writes writes = listed;
  ArgumentType result = ArgumentType::int64;
};

constexpr ArgumentType address = ArgumentType::pointer;
constexpr Size stat_size{144, 64};
constexpr Size statfs_size{120, 64};
constexpr Size rusage_size{144, 72};
constexpr Size rlimit_size{16, 8};
constexpr Size sigaction_size{32, 20};
constexpr Size stack_size{24, 12};
constexpr Size timex_size{208, 128, true};
constexpr Size mq_attr_size{64, 32};
constexpr Size siginfo_size = 128;
constexpr Size sigset_size = 8;
constexpr Size epoll_event_size = 12;
constexpr Parameter time_left = out(time_size, success_or_interrupted);
constexpr Parameter poll_array = out(array, 1, 8, success_or_interrupted);
constexpr Parameter room_needed = out(4, too_big);
constexpr Parameter fd_bits = out(bits, 0);
constexpr Parameter events = out(stream, 2, epoll_event_size);

// clang-format off
const Row common_rows[] = {
    // Reading and writing
    {"read getdents getdents64 flistxattr", {fd, out(stream, 2), length}},
    {"write", {fd, in(stream, 2), length}},
    {"pread64", {fd, out(stream, 2), length, offset}},
    {"pwrite64", {fd, in(stream, 2), length, offset}},
    {"readv", {fd, out(vector, 2), integer}},
    {"writev", {fd, in(vector, 2), integer}},
    {"preadv", {fd, out(vector, 2), integer, offset, offset}},
    {"pwritev", {fd, in(vector, 2), integer, offset, offset}},
    {"preadv2", {fd, out(vector, 2), integer, offset, offset, flags}},
    {"pwritev2", {fd, in(vector, 2), integer, offset, offset, flags}},
    {"lseek", {fd, offset, integer}},
    {"sendfile", {fd, fd, out(long_size), length}},
    {"splice copy_file_range", {fd, out(8), fd, out(8), length, flags}},
    {"tee", {fd, fd, length, flags}},
    {"vmsplice", {fd, pointer, length, flags}, unlisted},
    {"readahead", {fd, offset, length}},
    {"fadvise64 sync_file_range", {fd, offset, offset, integer}},
    {"fallocate", {fd, flags, offset, offset}},
    {"cachestat", {fd, in(16), out(40), flags}},
    {"ioctl", {fd, flags, word}, unlisted},
    {"fcntl fcntl64", {fd, integer, word}},
    {"io_setup", {integer, out(long_size)}},
    {"io_destroy", {word}},
    {"io_submit", {word, offset, pointer}, unlisted},
    {"io_cancel", {word, pointer, pointer}, unlisted},
    {"io_getevents", {word, offset, offset, pointer, pointer}, unlisted},
    {"io_pgetevents", {word, offset, offset, pointer, pointer, pointer}, unlisted},
    {"io_uring_setup", {integer, out(120)}},
    {"io_uring_enter", {fd, integer, integer, flags, pointer, length}, unlisted},
    {"io_uring_register", {fd, integer, pointer, integer}, unlisted},

    // Descriptors
    {"open", {text, flags, flags}},
    {"openat", {fd, text, flags, flags}},
    {"openat2", {fd, text, in(array, 3), length}},
    {"close dup fsync fdatasync syncfs fchdir", {fd}},
    {"dup2 listen shutdown inotify_rm_watch", {fd, integer}},
    {"dup3 close_range pidfd_getfd", {fd, fd, flags}},
    {"flock fchmod setns eventfd2 pidfd_open timerfd_create fchroot", {integer, flags}},
    {"pipe", {out(8)}},
    {"pipe2", {out(8), flags}},
    {"epoll_create1 inotify_init1 userfaultfd memfd_secret mlockall umask", {flags}},

    // Files
    {"stat lstat", {text, out(stat_size)}},
    {"fstat", {fd, out(stat_size)}},
    {"newfstatat", {fd, text, out(stat_size), flags}},
    {"statx", {fd, text, flags, flags, out(256)}},
    {"statfs", {text, out(statfs_size)}},
    {"fstatfs", {fd, out(statfs_size)}},
    {"ustat", {flags, out({32, 20})}},
    {"file_getattr", {fd, text, out(array, 3), length, flags}},
    {"file_setattr", {fd, text, in(array, 3), length, flags}},
    {"chdir chroot rmdir unlink acct swapoff mq_unlink uselib", {text}},
    {"access creat mkdir chmod umount2 swapon memfd_create delete_module", {text, flags}},
    {"faccessat mkdirat fchmodat unlinkat inotify_add_watch open_tree fspick", {fd, text, flags}},
    {"faccessat2 fchmodat2", {fd, text, flags, flags}},
    {"rename link symlink pivot_root removexattr lremovexattr", {text, text}},
    {"renameat", {fd, text, fd, text}},
    {"renameat2 linkat move_mount", {fd, text, fd, text, flags}},
    {"symlinkat", {text, fd, text}},
    {"readlink listxattr llistxattr", {text, out(stream, 2), length}},
    {"readlinkat", {fd, text, out(stream, 3), length}},
    {"getcwd", {out(stream, 1), length}},
    {"truncate", {text, offset}},
    {"ftruncate", {fd, offset}},
    {"chown lchown", {text, integer, integer}},
    {"fchownat", {fd, text, integer, integer, flags}},
    {"mknod", {text, flags, flags}},
    {"mknodat", {fd, text, flags, flags}},
    {"utime utimes", {text, pointer}},
    {"futimesat", {fd, text, in(timer_size)}},
    {"utimensat", {fd, text, in(timer_size), flags}},
    {"getxattr lgetxattr", {text, text, out(stream, 3), length}},
    {"fgetxattr", {fd, text, out(stream, 3), length}},
    {"setxattr lsetxattr", {text, text, in(array, 3), length, flags}},
    {"fsetxattr", {fd, text, in(array, 3), length, flags}},
    {"fremovexattr", {fd, text}},
    {"getxattrat setxattrat", {fd, text, flags, text, in(array, 5), length}},
    {"listxattrat", {fd, text, flags, out(stream, 4), length}},
    {"removexattrat", {fd, text, flags, text}},
    {"mount", {text, text, text, word, pointer}},
    {"fsopen", {text, flags}},
    {"fsconfig", {fd, integer, text, pointer, integer}},
    {"fsmount", {fd, flags, flags}},
    {"mount_setattr open_tree_attr", {fd, text, flags, in(array, 4), length}},
    {"statmount", {pointer, out(headed, 2), length, flags}},
    {"listmount listns", {pointer, out(stream, 2, 8), length, flags}},
    {"sysfs", {integer, word, pointer}, unlisted},
    {"quotactl", {flags, text, integer, pointer}, unlisted},
    {"quotactl_fd", {fd, flags, integer, pointer}, unlisted},
    {"name_to_handle_at", {fd, text, pointer, pointer, flags}, unlisted},
    {"open_by_handle_at", {fd, pointer, flags}},
    {"fanotify_init", {flags, flags}},
    {"fanotify_mark", {fd, flags, word, fd, text}},

    // Waiting for descriptors
    {"poll", {poll_array, integer, integer}},
    {"ppoll", {poll_array, integer, time_left, in(sigset_size), length}},
    {"select _newselect", {integer, fd_bits, fd_bits, fd_bits, time_left}},
    {"pselect6", {integer, fd_bits, fd_bits, fd_bits, time_left, pointer}},
    {"epoll_ctl", {fd, integer, fd, pointer}},
    {"epoll_wait", {fd, events, integer, integer}},
    {"epoll_pwait", {fd, events, integer, integer, in(sigset_size), length}},
    {"epoll_pwait2", {fd, events, integer, in(16), in(sigset_size), length}},

    // Sockets
    {"socket", {integer, flags, integer}},
    {"socketpair", {integer, flags, integer, out(8)}},
    {"connect bind", {fd, in(array, 2), integer}},
    {"accept getsockname getpeername", {fd, out(measured, 2), pointer}},
    {"accept4", {fd, out(measured, 2), pointer, flags}},
    {"sendto", {fd, in(stream, 2), length, flags, in(array, 5), integer}},
    {"recvfrom", {fd, out(stream, 2), length, flags, out(measured, 5), pointer}},
    {"sendmsg", {fd, in(message, 0), flags}},
    {"recvmsg", {fd, out(message, 0), flags}},
    {"sendmmsg", {fd, in(messages, 2), integer, flags}},
    {"recvmmsg", {fd, out(messages, 2), integer, flags, out(time_size, positive)}},
    {"setsockopt", {fd, integer, integer, in(array, 4), integer}},
    {"getsockopt", {fd, integer, integer, out(measured, 4), pointer}},

    // Memory
    {"brk", {pointer}, listed, address},
    {"mmap mmap2", {pointer, length, flags, flags, fd, offset}, listed, address},
    {"mremap", {pointer, length, length, flags, pointer}, listed, address},
    {"map_shadow_stack", {pointer, length, flags}, listed, address},
    {"remap_file_pages", {pointer, length, flags, length, flags}, unlisted},
    {"munmap mlock munlock set_robust_list", {pointer, length}},
    {"mprotect msync mlock2 mseal", {pointer, length, flags}},
    {"madvise", {pointer, length, integer}},
    {"process_madvise", {fd, pointer, length, integer, flags}, unlisted},
    {"pkey_mprotect", {pointer, length, flags, integer}},
    {"pkey_alloc", {flags, flags}},
    {"mincore", {pointer, length, pointer}},
    {"mbind", {pointer, length, integer, pointer, length, flags}},
    {"set_mempolicy", {integer, pointer, length}},
    {"get_mempolicy", {out(4), pointer, length, pointer, flags}},
    {"set_mempolicy_home_node", {pointer, length, length, word}},
    {"migrate_pages", {integer, length, pointer, pointer}},
    {"move_pages", {integer, length, in(array, 1, long_size), in(array, 1, 4), out(array, 1, 4),
                    flags}},
    {"membarrier", {integer, flags, integer}},
    {"process_vm_readv", {integer, out(vector, 2), length, pointer, length, flags}},
    {"process_vm_writev", {integer, in(vector, 2), length, pointer, length, flags}, unlisted},

    // Processes and threads. A vfork child runs in its parent's memory.
    {"fork", {}},
    {"vfork", {}, unlisted},
    {"clone", {word, pointer, pointer, pointer, pointer}},
    {"clone3", {pointer, length}},
    {"execve", {text, pointer, pointer}},
    {"execveat", {fd, text, pointer, pointer, flags}},
    {"wait4", {integer, out(4, positive), flags, out(rusage_size, positive)}},
    {"waitid", {integer, integer, out({28, 24}), flags, out(rusage_size)}},
    {"getpid getppid gettid getpgrp setsid getuid geteuid getgid getegid sched_yield pause sync "
     "munlockall inotify_init vhangup rt_sigreturn sigreturn rseq_slice_yield", {}},
    {"restart_syscall uprobe uretprobe", {}, unlisted},
    {"exit exit_group alarm getpgid getsid setuid setgid setfsuid setfsgid nice epoll_create "
     "eventfd sched_getscheduler sched_get_priority_max sched_get_priority_min timer_delete "
     "timer_getoverrun pkey_free iopl", {integer}},
    {"kill tkill setpgid setreuid setregid getpriority ioprio_get", {integer, integer}},
    {"tgkill setresuid setresgid setpriority ioprio_set fchown", {integer, integer, integer}},
    {"getresuid getresgid", {out(4), out(4), out(4)}},
    {"getgroups", {integer, out(stream, 0, 4)}},
    {"setgroups", {integer, in(array, 0, 4)}},
    {"capget capset", {in(8), pointer}},
    {"personality unshare", {flags}},
    {"prctl", {integer, word, word, word, word}, unlisted},
    {"arch_prctl", {flags, pointer}, unlisted},
    {"ptrace", {offset, integer, pointer, word}, unlisted},
    {"seccomp", {integer, flags, pointer}, unlisted},
    {"landlock_create_ruleset", {in(array, 1), length, flags}},
    {"landlock_add_rule", {fd, integer, pointer, flags}},
    {"landlock_restrict_self process_mrelease", {fd, flags}},
    {"lsm_get_self_attr", {integer, out(measured, 2), room_needed, flags}},
    {"lsm_set_self_attr", {integer, in(array, 2), integer, flags}},
    {"lsm_list_modules", {out(measured, 1), room_needed, flags}},
    {"set_tid_address shmdt", {pointer}},
    {"get_robust_list", {integer, out(long_size), out(long_size)}},
    {"set_thread_area", {in(16)}},
    {"get_thread_area", {out(16)}},
    {"modify_ldt", {integer, out(stream, 2), length}},
    {"rseq", {out(array, 1), integer, flags, flags}},
    {"futex", {pointer, flags, integer, pointer, pointer, flags}},
    {"futex_waitv", {pointer, integer, flags, in(16), integer}},
    {"futex_wait", {pointer, word, word, flags, in(16), integer}},
    {"futex_wake", {pointer, word, integer, flags}},
    {"futex_requeue", {in(48), flags, integer, integer}},
    {"getrlimit ugetrlimit", {integer, out(rlimit_size)}},
    {"setrlimit", {integer, in(rlimit_size)}},
    {"prlimit64", {integer, integer, in(16), out(16)}},
    {"getrusage", {integer, out(rusage_size)}},
    {"sched_getaffinity", {integer, integer, out(stream, 1)}},
    {"sched_setaffinity", {integer, integer, in(array, 1)}},
    {"sched_getparam", {integer, out(4)}},
    {"sched_setparam", {integer, in(4)}},
    {"sched_setscheduler", {integer, integer, in(4)}},
    {"sched_getattr", {integer, out(array, 2), integer, flags}},
    {"sched_setattr", {integer, pointer, flags}},
    {"sched_rr_get_interval clock_gettime clock_getres", {integer, out(time_size)}},
    {"getcpu", {out(4), out(4)}},
    {"kcmp", {integer, integer, integer, word, word}},
    {"perf_event_open", {pointer, integer, integer, fd, word}},

    // Signals
    {"rt_sigaction", {integer, in(sigaction_size), out(sigaction_size), length}},
    {"rt_sigprocmask", {integer, in(sigset_size), out(sigset_size), length}},
    {"rt_sigpending", {out(array, 1), length}},
    {"rt_sigsuspend", {pointer, length}},
    {"rt_sigtimedwait", {in(sigset_size), out(siginfo_size), in(time_size), length}},
    {"rt_sigqueueinfo", {integer, integer, pointer}},
    {"rt_tgsigqueueinfo", {integer, integer, integer, pointer}},
    {"pidfd_send_signal", {fd, integer, pointer, flags}},
    {"sigaltstack", {pointer, out(stack_size)}},
    {"signalfd", {fd, in(sigset_size), length}},
    {"signalfd4", {fd, in(sigset_size), length, flags}},

    // Time
    {"time", {out(long_size)}},
    {"times", {out({32, 16})}},
    {"gettimeofday", {out(time_size), out(8)}},
    {"settimeofday", {in(time_size), in(8)}},
    {"clock_settime", {integer, in(time_size)}},
    {"adjtimex", {out(timex_size)}},
    {"clock_adjtime", {integer, out(timex_size)}},
    {"nanosleep", {in(time_size), out(time_size, interrupted)}},
    {"clock_nanosleep", {integer, flags, in(time_size), out(time_size, interrupted)}},
    {"getitimer timer_gettime timerfd_gettime", {integer, out(timer_size)}},
    {"setitimer", {integer, in(timer_size), out(timer_size)}},
    {"timer_create", {integer, pointer, out(4)}},
    {"timer_settime timerfd_settime", {integer, flags, in(timer_size), out(timer_size)}},

    // The system, and System V and POSIX IPC
    {"uname", {out(390)}},
    {"sysinfo", {out({112, 64})}},
    {"getrandom", {out(stream, 1), length, flags}},
    {"syslog", {integer, pointer, integer}, unlisted},
    {"bpf", {integer, pointer, integer}, unlisted},
    {"reboot", {flags, flags, flags, pointer}},
    {"ioperm", {length, length, integer}},
    {"init_module", {pointer, length, text}},
    {"finit_module", {fd, text, flags}},
    {"kexec_load", {pointer, length, pointer, word}},
    {"kexec_file_load", {fd, fd, length, text, word}},
    {"add_key", {text, text, pointer, length, integer}},
    {"request_key", {text, text, text, integer}},
    {"keyctl", {integer, word, word, word, word}, unlisted},
    {"sethostname setdomainname", {in(array, 1), integer}},
    {"shmget", {integer, length, flags}},
    {"shmat", {integer, pointer, flags}, listed, address},
    {"shmctl msgctl", {integer, integer, pointer}, unlisted},
    {"semget", {integer, integer, flags}},
    {"semop", {integer, in(array, 2, 6), integer}},
    {"semtimedop", {integer, in(array, 2, 6), integer, in(time_size)}},
    {"semctl", {integer, integer, integer, word}, unlisted},
    {"msgget", {integer, flags}},
    {"msgsnd", {integer, pointer, length, flags}},
    {"msgrcv", {integer, pointer, length, offset, flags}, unlisted},
    {"mq_open", {text, flags, flags, pointer}},
    {"mq_timedsend", {fd, in(array, 2), length, integer, in(time_size)}},
    {"mq_timedreceive", {fd, out(stream, 2), length, out(4), in(time_size)}},
    {"mq_notify", {fd, pointer}},
    {"mq_getsetattr", {fd, pointer, out(mq_attr_size)}},

    // A 64-bit kernel has names for these, but answers ENOSYS.
    {"_sysctl afs_syscall bdflush break create_module epoll_ctl_old epoll_wait_old ftime "
     "get_kernel_syms getpmsg gtty idle lock lookup_dcookie mpx nfsservctl prof profil putpmsg "
     "query_module security stty tuxcall ulimit vm86 vm86old vserver", {}},
};

// What the 32-bit ABI adds, or does differently. It passes a 64-bit value in two arguments.
const Row i386_rows[] = {
    {"pread64", {fd, out(stream, 2), length, length, length}},
    {"pwrite64", {fd, in(stream, 2), length, length, length}},
    {"_llseek", {fd, length, length, out(8), integer}},
    {"sendfile64", {fd, fd, out(8), length}},
    {"readahead", {fd, length, length, length}},
    {"fadvise64", {fd, length, length, length, integer}},
    {"fadvise64_64 sync_file_range", {fd, length, length, length, length, integer}},
    {"fallocate", {fd, flags, length, length, length, length}},
    {"truncate64", {text, length, length}},
    {"ftruncate64", {fd, length, length}},
    {"stat64 lstat64", {text, out(96)}},
    {"fstat64", {fd, out(96)}},
    {"fstatat64", {fd, text, out(96), flags}},
    {"statfs64", {text, length, out(array, 1)}},
    {"fstatfs64", {fd, length, out(array, 1)}},
    {"mmap", {in(24)}, listed, address},
    {"select", {pointer}, unlisted},
    {"socketcall", {integer, pointer}, unlisted},
    {"waitpid", {integer, out(4, positive), flags}},
    {"getresuid getresgid", {out(2), out(2), out(2)}},
    {"getgroups", {integer, out(stream, 0, 2)}},
    {"setgroups", {integer, in(array, 0, 2)}},
    {"signal", {integer, pointer}, listed, address},
    {"sigaction", {integer, in(16), out(16)}},
    {"sigprocmask", {integer, in(4), out(4)}},
    {"sigpending", {out(4)}},
    {"sigsuspend", {integer, integer, flags}},
    {"sgetmask", {}},
    {"ssetmask", {flags}},
    {"fanotify_mark", {fd, flags, flags, flags, fd, text}},
    {"ipc", {integer, integer, word, word, pointer, word}, unlisted},
    {"oldstat oldlstat", {text, out(32)}},
    {"oldfstat", {fd, out(32)}},
    {"olduname", {out(325)}},
    {"oldolduname", {out(45)}},
    {"readdir", {fd, pointer, integer}, unlisted},
    {"stime", {in(4)}},
    {"umount", {text}},
};
// clang-format on

using Index = std::unordered_map<std::string_view, const Row*>;

Index index_of(std::span<const Row> rows) {
  Index index;
  for (const Row& row : rows)
    for (const std::string_view name : words_of(row.names)) index.emplace(name, &row);
  return index;
}

const Row* find_row(std::string_view name, Architecture abi) {
  static const Index common = index_of(common_rows);
  static const Index of_i386 = index_of(i386_rows);
  if (abi == Architecture::x86_32 && of_i386.contains(name)) return of_i386.at(name);
  return common.contains(name) ? common.at(name) : nullptr;
}

}  // namespace

Signature find_signature(std::string_view name, Architecture abi) {
  if (const Row* row = find_row(name, abi)) return {row->parameters, row->writes, row->result};
  // The 32-bit ABI has later versions of calls, with the user ids or times of the 64-bit one:
  // getuid32, futex_time64, clock_gettime64.
  for (const std::string_view suffix : {"32", "_time64", "64"}) {
    if (!name.ends_with(suffix)) continue;
    Signature base =
        find_signature(name.substr(0, name.size() - suffix.size()), Architecture::x86_64);
    for (Parameter& parameter : base.parameters)
      if (parameter.size.is_time) parameter.size = parameter.size.lp64;
    return base;
  }
  return {{word, word, word, word, word, word}, unlisted};
}

}  // namespace ripwalk::abi::syscalls
