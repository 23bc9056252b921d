#include "analysis/diff/noise_sources.h"

#include <unistd.h>

#include <algorithm>
#include <unordered_map>

#include "analysis/machine/known_calls.h"
#include "analysis/words.h"

namespace ripwalk::analysis::diff {
namespace {

std::unordered_map<std::string_view, Noise> list_sources() {
  std::unordered_map<std::string_view, Noise> sources;
  const auto add = [&](Noise noise, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) sources.emplace(name, noise);
  };
  add(Noise::random,
      {"getrandom", "getentropy", "arc4random", "arc4random_buf", "arc4random_uniform", "mkstemp",
       "mkstemp64", "mkostemp", "mkostemp64", "mkstemps", "mkostemps", "mkdtemp", "mktemp",
       "tmpnam", "tempnam", "std::random_device::_M_getval()"});
  add(Noise::clock,
      {"time", "clock", "times", "ftime", "gettimeofday", "clock_gettime", "clock_gettime64",
       "__clock_gettime64", "timespec_get", "getrusage", "getitimer", "setitimer", "alarm",
       "timer_gettime", "timerfd_gettime", "nanosleep", "clock_nanosleep",
       "std::chrono::_V2::system_clock::now()", "std::chrono::_V2::steady_clock::now()"});
  add(Noise::process_id, {"getpid", "getppid", "gettid", "getpgrp", "getpgid", "getsid", "setsid",
                          "tcgetpgrp", "set_tid_address", "clone", "clone3", "fork", "vfork"});
  add(Noise::processor, {"getcpu", "sched_getcpu"});
  add(Noise::system_state, {"sysinfo", "statfs", "fstatfs", "statfs64", "fstatfs64", "getloadavg"});
  add(Noise::pointer_guard, {"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"});
  return sources;
}

std::optional<Noise> noise_in_file(std::string_view path) {
  if (is_any(path, {"/dev/urandom", "/dev/random"})) return Noise::random;
  if (path == "/proc/self/maps") return Noise::layout;
  if (path.starts_with("/proc/")) return Noise::system_state;
  return std::nullopt;
}

}  // namespace

std::optional<Noise> noise_from(std::string_view function_or_system_call) {
  static const auto sources = list_sources();
  const auto found = sources.find(function_or_system_call);
  return found == sources.end() ? std::nullopt : std::optional(found->second);
}

bool is_allocator(std::string_view name) {
  return name.starts_with("operator new") ||
         is_any(name, {"malloc", "calloc", "realloc", "reallocarray", "aligned_alloc", "memalign",
                       "valloc", "mmap", "mmap2", "mmap64", "mremap", "shmat", "brk", "sbrk",
                       "__cxa_allocate_exception"});
}

uint64_t allocated_size(const Call& call) {
  const std::string_view name = call.name;
  if (name == "calloc") return argument(call, 0) * argument(call, 1);
  if (name == "reallocarray") return argument(call, 1) * argument(call, 2);
  if (name == "mremap") return argument(call, 2);
  if (is_any(name, {"brk", "sbrk", "shmat"})) return 0;
  const bool is_second =
      name.starts_with("mmap") || is_any(name, {"realloc", "aligned_alloc", "memalign"});
  return argument(call, is_second ? 1 : 0);
}

bool is_input(std::string_view name) {
  return is_any(name, {"read", "pread64", "readv", "preadv", "preadv2", "recvfrom", "recvmsg",
                       "readlink", "readlinkat", "getcwd"});
}

bool is_output(std::string_view name) {
  return is_any(name, {"write", "pwrite64", "writev", "pwritev", "pwritev2", "sendto", "sendmsg"});
}

bool mixes_noise_and_data(std::string_view name) {
  return is_any(name, {"stat", "lstat", "fstat", "newfstatat", "statx", "stat64", "lstat64",
                       "fstat64", "fstatat64", "wait4"});
}

void add_kernel_marks(const Call& call, AddressRange buffer, std::vector<Mark>& marks) {
  if (!mixes_noise_and_data(call.name)) return;
  if (call.name == "wait4") {
    if (buffer.start.value == argument(call, 3)) marks.push_back({buffer, Noise::clock});  // rusage
    return;
  }
  const auto add_data = [&](uint64_t from, uint64_t to) {
    marks.push_back({{buffer.start + from, buffer.start + to}});
  };
  marks.push_back({buffer, Noise::file_identity});
  // Each run has an output of its own, which may hold the other's by then.
  const uint64_t descriptor = argument(call, 0);
  if (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO) return;
  constexpr uint64_t stat_size = 144;
  constexpr uint64_t stat64_size = 96;  // of 32-bit programs
  constexpr uint64_t statx_size = 256;
  if (buffer.size() == stat_size) add_data(16, 56);    // st_nlink to st_size
  if (buffer.size() == stat64_size) add_data(16, 52);  // st_mode to st_size
  if (buffer.size() == statx_size) {
    add_data(16, 32);  // stx_nlink to stx_mode
    add_data(40, 48);  // stx_size
  }
}

std::optional<Noise> NoisyFiles::follow(ProcessNumber process, const Call& call) {
  if (call.name == "close") open_.erase({process, argument(call, 0)});
  if (is_any(call.name, {"open", "openat"}) && call.result && call.error.empty())
    for (const Argument& path : call.args)
      if (const auto noise = noise_in_file(path.text.value_or("")))
        open_[{process, call.result->value}] = *noise;
  if (!is_input(call.name)) return noise_from(call.name);
  const auto file = open_.find({process, argument(call, 0)});
  return file == open_.end() ? std::nullopt : std::optional(file->second);
}

}  // namespace ripwalk::analysis::diff
