#include "abi/call_traits.h"

#include <algorithm>
#include <unordered_map>

#include "abi/argument.h"
#include "abi/functions/words.h"

namespace ripwalk::abi {
namespace {

using enum CallTraits::Flag;

constexpr uint8_t first = 1;
constexpr uint8_t second = 2;
constexpr uint8_t third = 4;

struct Row {
  CallTraits traits;
  std::string_view names;  // C++ functions without their parameters, and with _ for a space
};

// Each name is in one row.
constexpr Row rows[] = {
    // The fragile calls are those in signal(7), "Interruption of system calls and library functions
    // by stop signals", and those that return what they have done so far.
    {{.flags = reads | plain_buffer, .role = Role::fragile}, "read recvfrom"},
    {{reads | plain_buffer}, "pread64"},
    {{.flags = reads, .role = Role::fragile}, "readv preadv2 recvmsg"},
    {{reads}, "preadv readlink readlinkat getcwd"},
    {{.flags = writes | plain_buffer, .role = Role::fragile}, "write sendto"},
    {{writes | plain_buffer}, "pwrite64"},
    {{.flags = writes, .role = Role::fragile}, "writev pwritev2 sendmsg"},
    {{writes}, "pwritev"},
    {{.flags = relays, .role = Role::fragile}, "sendfile sendfile64 vmsplice sendmmsg"},
    {{.flags = relays, .role = Role::fragile, .destination = 2}, "splice"},
    {{.flags = relays, .destination = 2}, "copy_file_range"},
    {{.role = Role::fragile},
     "epoll_wait semop semtimedop semtimedop_time64 rt_sigtimedwait rt_sigtimedwait_time64 "
     "io_getevents accept accept4 connect socketcall ipc recvmmsg recvmmsg_time64"},
    {{.role = Role::fragile_with_own_mask}, "epoll_pwait epoll_pwait2 io_uring_enter"},
    {{hides_io}, "io_uring_setup"},
    {{gives_status}, "stat lstat fstat newfstatat statx stat64 lstat64 fstat64 fstatat64"},
    {{opens}, "open openat"},

    {{.role = Role::exit_thread}, "exit"},
    {{.role = Role::exit_process}, "exit_group"},
    {{.role = Role::exec}, "execve execveat"},
    {{.role = Role::signal_action}, "rt_sigaction sigaction signal"},
    {{.role = Role::signal_mask}, "rt_sigprocmask sigprocmask ssetmask"},
    {{.role = Role::signal_stack}, "sigaltstack"},
    {{.role = Role::signal_return}, "rt_sigreturn sigreturn"},
    {{.role = Role::rseq}, "rseq"},
    {{.role = Role::yield}, "sched_yield"},

    {{prints | to_stdout}, "printf"},
    {{.flags = prints | to_stdout, .same_as = "printf"}, "puts putchar"},
    {{.flags = prints, .same_as = "printf"}, "fprintf"},
    {{.flags = prints, .destination = 1, .same_as = "printf"}, "fputs fputc putc"},
    {{.flags = prints | hides_text, .destination = 3, .same_as = "printf"}, "fwrite"},
    {{.flags = prints | hides_text, .destination = 3}, "fwrite_unlocked"},
    {{.flags = prints, .destination = 1}, "fputs_unlocked fputc_unlocked putc_unlocked"},
    {{.flags = prints | hides_text, .destination = 1}, "fputws"},
    {{prints | to_stdout}, "putchar_unlocked"},
    {{prints | to_stdout | hides_text}, "vprintf wprintf"},
    {{prints | hides_text},
     "vfprintf fwprintf __overflow std::operator<< std::ostream::write std::__ostream_insert"},
    {{flushes}, "fflush fflush_unlocked fclose pclose std::ostream::flush"},

    {{.flags = allocates | leaves_unset | elidable | uses_malloc_key, .size_factors = first},
     "malloc"},
    {{.flags = allocates | leaves_unset | elidable, .size_factors = first},
     "operator_new operator_new[]"},
    {{.flags = allocates | elidable, .size_factors = first | second}, "calloc"},
    {{.flags = allocates, .size_factors = first}, "valloc __cxa_allocate_exception"},
    {{.flags = allocates, .size_factors = second}, "realloc aligned_alloc memalign"},
    {{.flags = allocates, .size_factors = second | third}, "reallocarray"},
    {{.flags = allocates | maps, .role = Role::mapping, .size_factors = second},
     "mmap mmap2 mmap64"},
    {{.flags = allocates | remaps | unmaps, .role = Role::mapping, .size_factors = third},
     "mremap"},
    {{.flags = unmaps, .role = Role::mapping}, "munmap"},
    {{.flags = allocates | maps_unknown_size, .role = Role::mapping}, "shmat"},
    {{.flags = maps_unknown_size, .role = Role::mapping}, "shmdt"},
    {{.role = Role::mapping}, "mprotect pkey_mprotect"},
    {{discards}, "madvise"},
    {{.flags = allocates, .role = Role::heap}, "brk sbrk"},
    {{frees | elidable | uses_malloc_key}, "free"},
    {{.flags = frees | elidable, .same_as = "operator delete"}, "operator_delete"},
    {{frees | elidable}, "operator_delete[]"},
    {{uses_malloc_key}, "_int_malloc _int_free"},

    {{copies | built_in}, "memcpy memmove mempcpy"},
    {{built_in},
     "memset memcmp memchr strlen strnlen strcpy stpcpy strncpy strcat strcmp strncmp strchr "
     "strrchr strstr abs labs llabs toupper tolower isdigit htons htonl ntohs ntohl __ctype_b_loc "
     "__ctype_tolower_loc __ctype_toupper_loc __errno_location __tls_get_addr"},
    {{.flags = built_in, .same_as = "memcmp"}, "bcmp"},
    {{.same_as = "strtol"}, "atoi atol atoll strtoll"},
    {{.same_as = "strtod"}, "atof"},
    {{.same_as = "getc"}, "getchar"},

    {{runs_at_exit}, "atexit __cxa_atexit on_exit"},
    {{spawns}, "system popen posix_spawn posix_spawnp"},
    {{spawns, Varies::process_id, Role::clone}, "fork"},
    {{spawns | lends_memory, Varies::process_id, Role::clone}, "vfork"},
    {{takes_clone_flags, Varies::process_id, Role::clone}, "clone"},
    {{takes_clone_args, Varies::process_id, Role::clone}, "clone3"},
    {{.varies = Varies::process_id},
     "getpid getppid gettid getpgrp getpgid getsid setsid tcgetpgrp set_tid_address"},
    {{fills_buffer, Varies::random, Role::fragile}, "getrandom"},
    {{fills_buffer, Varies::random}, "__vdso_getrandom getentropy arc4random_buf"},
    {{.varies = Varies::random},
     "arc4random arc4random_uniform mkstemp mkstemp64 mkostemp mkostemp64 mkstemps mkostemps "
     "mkdtemp mktemp tmpnam tempnam std::random_device::_M_getval"},
    {{.varies = Varies::clock},
     "time clock times ftime gettimeofday clock_gettime clock_gettime64 __clock_gettime64 "
     "timespec_get getrusage getitimer setitimer alarm timer_gettime timerfd_gettime nanosleep "
     "clock_nanosleep std::chrono::_V2::system_clock::now std::chrono::_V2::steady_clock::now"},
    {{.varies = Varies::processor}, "getcpu sched_getcpu"},
    {{.varies = Varies::system_state}, "sysinfo statfs fstatfs statfs64 fstatfs64 getloadavg"},
    {{.varies = Varies::pointer_guard}, "setjmp _setjmp sigsetjmp __sigsetjmp"},
};

const CallTraits* find(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const CallTraits*> all;
    for (const Row& row : rows)
      for (const std::string_view word : words_of(row.names)) all.emplace(word, &row.traits);
    return all;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

const CallTraits* find_cxx(std::string_view name) {
  // A template's name starts with its result type.
  for (const std::string_view printer : {"std::operator<<", "std::__ostream_insert"})
    if (name.find(printer) != std::string_view::npos) return find(printer);
  std::string word(name.substr(0, name.find('(')));
  std::ranges::replace(word, ' ', '_');
  return find(word);
}

// The C library has a variant for each CPU, such as __memmove_avx_unaligned_erms.
const CallTraits* find_cpu_variant(std::string_view name) {
  if (!name.starts_with("__")) return nullptr;
  const CallTraits* const traits = find(name.substr(2, name.find('_', 2) - 2));
  return traits && traits->has(copies) ? traits : nullptr;
}

}  // namespace

const CallTraits& traits_of(std::string_view name) {
  static constexpr CallTraits none;
  const bool is_cxx = name.find('(') != std::string_view::npos || name.starts_with("operator ");
  const CallTraits* traits = is_cxx ? find_cxx(name) : find(plain_name(name));
  if (!traits) traits = find_cpu_variant(name);
  return traits ? *traits : none;
}

std::string_view plain_name(std::string_view name) {
  if (name.find('(') != std::string_view::npos) return name.substr(0, name.find(" [clone "));
  name = name.substr(0, name.find('.'));
  if (name.starts_with("__") && name.ends_with("_chk")) return name.substr(2, name.size() - 6);
  for (const std::string_view prefix : {"__isoc99_", "__isoc23_"})
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  return name;
}

uint64_t allocated_size(const Call& call) {
  const unsigned factors = traits_of(call.name).size_factors;
  uint64_t size = factors == 0 ? 0 : 1;
  for (size_t i = 0; factors >> i != 0; ++i)
    if (factors >> i & 1) size *= argument(call, i);
  return size;
}

}  // namespace ripwalk::abi
