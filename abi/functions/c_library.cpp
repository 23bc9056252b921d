#include "abi/functions/c_library.h"

#include <algorithm>
#include <string>
#include <unordered_map>

#include "abi/functions/words.h"

namespace ripwalk::abi {
namespace {

struct Row {
  // The result, a colon, then the parameters:
  //   v void    i int       l long    L long long   o off_t    z size_t   c char
  //   f float   d double    p pointer s string      P printf format       S scanf format
  // A buffer that the function fills, or that needn't end with a 0, is a pointer.
  std::string_view types;
  std::string_view names;
};

// clang-format off
constexpr Row rows[] = {
    // stdio.h
    {"i:P", "printf"},
    {"i:pP", "fprintf sprintf asprintf"},
    {"i:iP", "dprintf"},
    {"i:pzP", "snprintf"},
    {"i:S", "scanf"},
    {"i:pS", "fscanf"},
    {"i:sS", "sscanf"},
    {"i:sp", "vprintf vscanf fputs stat lstat statfs statvfs execv execvp"},
    {"i:psp", "vfprintf vsprintf vasprintf vfscanf"},
    {"i:ssp", "vsscanf"},
    {"i:pzsp", "vsnprintf"},
    {"i:iP", "__printf_chk"},
    {"i:piP", "__fprintf_chk __asprintf_chk"},
    {"i:iiP", "__dprintf_chk"},
    {"i:pizP", "__sprintf_chk"},
    {"i:pzizP", "__snprintf_chk"},
    {"i:isp", "__vprintf_chk"},
    {"i:pisp", "__vfprintf_chk __vasprintf_chk"},
    {"i:pizsp", "__vsprintf_chk"},
    {"i:pzizsp", "__vsnprintf_chk"},
    {"v:P", "warn warnx"},
    {"v:iP", "err errx syslog"},
    {"v:iiP", "error __syslog_chk"},
    {"i:s", "puts remove unlink rmdir chdir chroot system atoi unsetenv putenv"},
    {"v:s", "perror"},
    {"i:c", "putchar"},
    {"i:cp", "putc fputc ungetc"},
    {"i:p", "getc fgetc fclose pclose fflush feof ferror fileno __uflow closedir dirfd mkstemp"},
    {"i:pi", "__overflow pipe2 sigaddset sigdelset sigismember __sigsetjmp pthread_kill backtrace"},
    {"v:p", "rewind clearerr flockfile funlockfile rewinddir"},
    {"p:ss", "fopen popen"},
    {"p:ssp", "freopen"},
    {"p:is", "fdopen"},
    {"p:", "tmpfile __errno_location __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc "
           "localeconv pthread_self __cxa_get_globals"},
    {"s:pip", "fgets"},
    {"s:pzip", "__fgets_chk __fgets_unlocked_chk"},
    {"l:ppp", "getline"},
    {"l:ppcp", "getdelim __getdelim"},
    {"z:pzzp", "fread fwrite"},
    {"z:pzzzp", "__fread_chk __fread_unlocked_chk"},
    {"i:pli", "fseek"},
    {"i:poi", "fseeko"},
    {"l:p", "ftell time mktime timegm times"},
    {"o:p", "ftello"},
    {"i:ppiz", "setvbuf"},
    {"v:pp", "setbuf"},

    // stdlib.h
    {"p:z", "malloc valloc __cxa_allocate_exception"},
    {"p:zz", "calloc aligned_alloc memalign"},
    {"p:pz", "realloc"},
    {"p:pzz", "reallocarray"},
    {"i:pzz", "posix_memalign"},
    {"v:p", "free freeaddrinfo globfree regfree pthread_exit"},
    {"z:p", "malloc_usable_size wcslen __fpending"},
    {"v:", "abort sync tzset __stack_chk_fail __cxa_end_catch __cxa_rethrow __cxa_pure_virtual"},
    {"v:i", "exit _exit _Exit quick_exit srand srandom"},
    {"l:s", "atol"},
    {"L:s", "atoll"},
    {"d:s", "atof"},
    {"l:spi", "strtol"},
    {"z:spi", "strtoul"},
    {"L:spi", "strtoll strtoull strtoimax strtoumax"},
    {"d:sp", "strtod"},
    {"f:sp", "strtof"},
    {"l:l", "labs"},
    {"L:L", "llabs"},
    {"v:l", "srand48"},
    {"l:", "random lrand48 clock"},
    {"d:", "drand48"},
    {"v:pzzp", "qsort"},
    {"v:pzzpp", "qsort_r"},
    {"p:ppzzp", "bsearch"},
    {"s:s", "getenv secure_getenv strdup basename dirname gettext textdomain"},
    {"i:ssi", "setenv"},
    {"s:sp", "realpath"},
    {"z:z", "getauxval"},

    // string.h
    {"z:s", "strlen"},
    {"z:pz", "strnlen"},
    {"z:ss", "strspn strcspn"},
    {"i:ss", "strcmp strcasecmp strcoll strverscmp rename link symlink"},
    {"i:ssz", "strncmp strncasecmp"},
    {"i:ppz", "memcmp bcmp"},
    {"s:ps", "strcpy strsep"},
    {"p:ps", "stpcpy dlsym"},
    {"s:ss", "strcat strstr strcasestr strpbrk strtok bindtextdomain dgettext"},
    {"p:psz", "strncpy stpncpy"},
    {"s:ssz", "strncat"},
    {"s:ssp", "strtok_r"},
    {"s:ssi", "dcgettext"},
    {"s:sz", "strndup"},
    {"s:sc", "strchr strrchr strchrnul index rindex"},
    {"p:ppz", "memcpy memmove mempcpy"},
    {"p:piz", "memset"},
    {"p:pcz", "memchr memrchr"},
    {"p:pc", "rawmemchr"},
    {"p:pzpz", "memmem"},
    {"v:pz", "bzero explicit_bzero"},
    {"s:i", "strerror strsignal gai_strerror nl_langinfo ttyname"},
    {"s:is", "setlocale"},
    {"s:", "dlerror getlogin"},
    {"z:ppzp", "mbrtowc"},

    // math.h; the float versions, such as sinf, follow from these
    {"d:d", "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 expm1 log log2 "
            "log10 log1p sqrt cbrt fabs floor ceil round trunc rint nearbyint erf erfc tgamma "
            "lgamma"},
    {"d:dd", "pow atan2 fmod hypot fmin fmax fdim copysign remainder nextafter"},
    {"d:ddd", "fma"},
    {"d:di", "ldexp scalbn"},
    {"d:dp", "frexp modf"},
    {"l:d", "lround lrint"},
    {"L:d", "llround llrint"},
    {"v:dpp", "sincos"},

    // Descriptors, files and processes
    {"i:", "getchar rand fork vfork getpid getppid gettid getuid geteuid getgid getegid getpgrp "
           "setsid getpagesize pause sched_yield sched_getcpu clearenv"},
    {"i:i", "abs toupper tolower isalpha isdigit isalnum isspace isupper islower ispunct isprint "
            "isxdigit iscntrl isgraph close dup fsync fdatasync fchdir isatty raise sleep usleep "
            "alarm umask nice setuid setgid epoll_create epoll_create1 htonl htons ntohl ntohs"},
    {"i:ii", "dup2 kill killpg listen shutdown flock fchmod fcntl setpgid eventfd"},
    {"i:iii", "dup3 socket fchown tgkill"},
    {"i:si", "open __open_2 creat access mkdir mkfifo chmod memfd_create"},
    {"i:isi", "openat __openat_2 mkdirat unlinkat"},
    {"i:isii", "faccessat"},
    {"i:ispi", "fstatat"},
    {"i:isiip", "statx"},
    {"i:ip", "fstat clock_gettime clock_getres getrlimit setrlimit getrusage tcgetattr getitimer"},
    {"i:izp", "ioctl sched_getaffinity sched_setaffinity"},
    {"l:ipz", "read write"},
    {"l:ipzo", "pread pwrite"},
    {"l:ipi", "readv writev sendmsg recvmsg"},
    {"l:ipzi", "send recv"},
    {"l:ipzipi", "sendto"},
    {"l:ipzipp", "recvfrom"},
    {"l:ipzzi", "__recv_chk"},
    {"l:ipzzipp", "__recvfrom_chk"},
    {"l:pzi", "getrandom"},
    {"l:spz", "readlink"},
    {"l:i", "sysconf"},
    {"l:l", "syscall"},
    {"o:ioi", "lseek"},
    {"i:io", "ftruncate"},
    {"i:so", "truncate"},
    {"s:pz", "getcwd"},
    {"p:s", "opendir getpwnam gethostbyname"},
    {"p:i", "fdopendir getpwuid getgrgid"},
    {"p:si", "dlopen"},
    {"p:pziiio", "mmap"},
    {"p:pzzi", "mremap"},
    {"p:l", "sbrk"},
    {"i:pz", "munmap mlock munlock gethostname getentropy"},
    {"i:pzi", "mprotect madvise msync poll"},
    {"i:ss", "execl execlp"},
    {"i:spp", "execve"},
    {"i:pspppp", "posix_spawn posix_spawnp"},
    {"i:ipi", "waitpid connect bind"},
    {"i:ipip", "wait4"},
    {"i:ipp", "accept getsockname getpeername sigaction sigprocmask pthread_sigmask setitimer"},
    {"i:ippi", "accept4"},
    {"i:iiip", "socketpair epoll_ctl"},
    {"i:iiipi", "setsockopt"},
    {"i:iiipp", "getsockopt"},
    {"i:ipii", "epoll_wait"},
    {"i:ipppp", "select"},
    {"i:sspp", "getaddrinfo"},
    {"i:ips", "getopt"},
    {"i:ipspp", "getopt_long"},
    {"i:ssi", "fnmatch"},
    {"i:psi", "regcomp"},
    {"i:pszpi", "regexec"},

    // Signals, jumps and time
    {"p:ip", "signal __sysv_signal"},
    {"v:pi", "longjmp _longjmp siglongjmp"},
    {"i:p", "setjmp _setjmp getcontext setcontext sigemptyset sigfillset sigsuspend sigpending pipe "
            "wait uname dlclose atexit rand_r"},
    {"i:pp", "swapcontext sigaltstack sigwait nanosleep gettimeofday dladdr dl_iterate_phdr"},
    {"i:iipp", "clock_nanosleep"},
    {"p:p", "localtime gmtime readdir __tls_get_addr __cxa_begin_catch __cxa_get_exception_ptr"},
    {"p:pp", "localtime_r gmtime_r"},
    {"s:p", "ctime asctime mkdtemp"},
    {"z:pzsp", "strftime"},
    {"d:ll", "difftime"},

    // Threads
    {"i:pppp", "pthread_create"},
    {"i:p", "pthread_detach pthread_cancel pthread_attr_init pthread_attr_destroy "
            "pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_mutex_destroy "
            "pthread_cond_signal pthread_cond_broadcast pthread_cond_destroy pthread_rwlock_rdlock "
            "pthread_rwlock_wrlock pthread_rwlock_unlock pthread_rwlock_destroy pthread_spin_lock "
            "pthread_spin_unlock pthread_barrier_wait pthread_barrier_destroy sem_wait sem_trywait "
            "sem_post sem_destroy"},
    {"i:pp", "pthread_join pthread_once pthread_equal pthread_key_create pthread_mutex_init "
             "pthread_cond_init pthread_cond_wait pthread_rwlock_init sem_timedwait"},
    {"i:ppp", "pthread_cond_timedwait pthread_atfork __cxa_atexit __cxa_thread_atexit"},
    {"i:ppip", "pthread_cond_clockwait"},
    {"i:ppi", "pthread_barrier_init"},
    {"i:pii", "sem_init"},
    {"i:ps", "pthread_setname_np"},
    {"p:i", "pthread_getspecific"},
    {"i:ip", "pthread_setspecific"},

    // Start-up and the C++ runtime
    {"i:pip", "__libc_start_main"},
    {"v:ssis", "__assert_fail"},
    {"v:ppp", "__cxa_throw"},
    {"i:p", "__cxa_guard_acquire"},
    {"v:p", "__cxa_guard_release __cxa_guard_abort __cxa_free_exception __cxa_finalize "
            "_Unwind_Resume"},
    {"p:pppl", "__dynamic_cast"},
};
// clang-format on

std::optional<std::string_view> types_of(std::string_view name) {
  static const auto index = [] {
    std::unordered_map<std::string_view, std::string_view> types;
    for (const Row& row : rows)
      for (const std::string_view function : words_of(row.names))
        types.emplace(function, row.types);
    return types;
  }();
  const auto found = index.find(name);
  return found != index.end() ? std::optional(found->second) : std::nullopt;
}

bool strip(std::string_view& name, std::string_view prefix, std::string_view suffix) {
  if (name.size() <= prefix.size() + suffix.size() || !name.starts_with(prefix) ||
      !name.ends_with(suffix))
    return false;
  name = name.substr(prefix.size(), name.size() - prefix.size() - suffix.size());
  return true;
}

// Also finds the names that glibc's headers put in place of the standard ones.
std::optional<std::string> variant_types_of(std::string_view name) {
  if (const auto types = types_of(name)) return std::string(*types);
  if (strip(name, "__isoc99_", "") || strip(name, "__isoc23_", "") || strip(name, "_IO_", "") ||
      strip(name, "", "_unlocked"))
    return variant_types_of(name);

  std::optional<std::string> types;
  if (strip(name, "__", "_chk")) {
    // The others that aren't in the table only add the buffer's size at the end.
    if (name.find("printf") == name.npos) types = variant_types_of(name);
  } else if (strip(name, "", "64")) {
    types = variant_types_of(name);
    if (types) std::ranges::replace(*types, 'o', 'L');
  } else if (strip(name, "", "f") && types_of(name).value_or("").find(":d") != name.npos) {
    std::ranges::replace(types.emplace(*types_of(name)), 'd', 'f');
  }
  return types;
}

ArgumentType type_of(char letter, Architecture architecture) {
  switch (letter) {
    case 'i': return ArgumentType::int32;
    case 'l':
    case 'o': return long_type(architecture);
    case 'L': return ArgumentType::int64;
    case 'z': return ArgumentType::size;
    case 'c': return ArgumentType::character;
    case 'f': return ArgumentType::float32;
    case 'd': return ArgumentType::float64;
    case 'p': return ArgumentType::pointer;
    default: return ArgumentType::string;
  }
}

}  // namespace

std::optional<Prototype> find_c_prototype(std::string_view name, Architecture architecture) {
  const std::optional<std::string> types = variant_types_of(name);
  if (!types) return std::nullopt;
  Prototype prototype;
  if (types->front() != 'v') prototype.result = type_of(types->front(), architecture);
  for (const char letter : types->substr(2)) {
    using enum FormatParameter::Family;
    if (letter == 'P' || letter == 'S')
      prototype.format = {prototype.parameters.size(), letter == 'P' ? print : scan};
    prototype.parameters.push_back(type_of(letter, architecture));
  }
  return prototype;
}

}  // namespace ripwalk::abi
