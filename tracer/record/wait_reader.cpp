#include "tracer/record/wait_reader.h"

#include <linux/futex.h>

#include <algorithm>
#include <array>
#include <set>

#include "abi/syscalls/names.h"
#include "attach/proc.h"
#include "attach/proc_file.h"
#include "tracer/process.h"

namespace ripwalk::tracer {
namespace {

using Kind = Wait::Kind;

struct FutexWait {
  Address word;
  int command;
  uint32_t expected;
  bool has_time_limit;
  bool is_sure;  // restart_syscall may go on with some other call
};

// The system call that a thread stands at.
struct BlockedCall {
  std::string name;
  std::array<uint64_t, 4> args;
};

std::optional<BlockedCall> blocked_call_of(const Thread& thread) {
  using enum Register;
  constexpr uint16_t syscall = 0x050f, int_0x80 = 0x80cd;
  const Registers& held = thread.registers;
  const auto instruction = thread.process->memory.read_value<uint16_t>(held.rip);
  if (instruction == syscall)
    return BlockedCall{abi::syscall_name(Architecture::x86_64, held[rax]),
                       {held[rdi], held[rsi], held[rdx], held[r10]}};
  if (instruction == int_0x80)
    return BlockedCall{abi::syscall_name(Architecture::x86_32, held[rax]),
                       {held[rbx], held[rcx], held[rdx], held[rsi]}};
  return std::nullopt;
}

std::optional<FutexWait> futex_wait_of(const BlockedCall& call) {
  const bool is_futex = call.name == "futex" || call.name == "futex_time64";
  const int command = static_cast<int>(call.args[1]) & FUTEX_CMD_MASK;
  if ((!is_futex && call.name != "restart_syscall") ||
      (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET && command != FUTEX_LOCK_PI &&
       command != FUTEX_LOCK_PI2))
    return std::nullopt;
  return FutexWait{
      {call.args[0]}, command, static_cast<uint32_t>(call.args[2]), call.args[3] != 0, is_futex};
}

std::optional<Wait> descriptor_wait_of(const BlockedCall& call, pid_t tid) {
  static const std::set<std::string_view> waiting_calls = {
      "read",    "readv",   "recvfrom", "recvmsg",  "recvmmsg", "write",
      "writev",  "sendto",  "sendmsg",  "sendmmsg", "sendfile", "accept",
      "accept4", "connect", "flock",    "fcntl",    "fcntl64"};
  if (!waiting_calls.contains(call.name)) return std::nullopt;
  const int descriptor = static_cast<int>(call.args[0]);
  std::string file = attach::read_link(attach::descriptor_path(tid, descriptor));
  if (file.empty()) return std::nullopt;
  return Wait{.kind = Kind::descriptor,
              .syscall = call.name,
              .descriptor = descriptor,
              .file = std::move(file)};
}

Kind kind_by_callers(const Backtrace& frames) {
  constexpr size_t library_frames = 6;
  constexpr std::pair<std::string_view, Kind> stems[] = {{"pthread_mutex_", Kind::mutex},
                                                         {"pthread_rwlock_", Kind::rwlock},
                                                         {"pthread_cond_", Kind::condition},
                                                         {"sem_wait", Kind::semaphore},
                                                         {"sem_timedwait", Kind::semaphore}};
  for (const Frame& frame : std::span(frames).first(std::min(frames.size(), library_frames)))
    for (const auto& [stem, kind] : stems)
      if (frame.loc.find(stem) != std::string::npos) return kind;
  return Kind::futex;
}

// A lock has the id that its holder knows itself by.
std::optional<ThreadNumber> thread_with(int tid, const Process& process) {
  const pid_t any = process.live_tid();
  const bool has_own_ids = attach::inner_id_of(any) != any;
  for (const Thread* thread : process.threads)
    if (tid == (has_own_ids ? attach::inner_id_of(thread->tracee.tid()) : thread->tracee.tid()))
      return thread->number;
  return std::nullopt;
}

}  // namespace

std::optional<Wait> read_wait(const Thread& thread, const Backtrace& frames) {
  const std::optional<BlockedCall> call = blocked_call_of(thread);
  if (!call) return std::nullopt;
  const std::optional<FutexWait> futex = futex_wait_of(*call);
  if (!futex) return descriptor_wait_of(*call, thread.tracee.tid());
  Wait wait{.kind = kind_by_callers(frames),
            .address = futex->word,
            .has_time_limit = futex->has_time_limit};
  if (wait.kind == Kind::futex && !futex->is_sure) return std::nullopt;

  const Process& process = *thread.process;
  const bool is_wide = process.architecture == Architecture::x86_64;
  const auto int_at = [&](Address at) { return process.memory.read_value<int>(at).value_or(0); };
  // pthread_join sleeps on the tid itself, and ends in a function that a stripped libc doesn't
  // name.
  if (wait.kind == Kind::futex && futex->command == FUTEX_WAIT_BITSET &&
      int_at(futex->word) == static_cast<int>(futex->expected) && futex->expected > 2 &&
      thread_with(int_at(futex->word), process))
    wait.kind = Kind::join;

  size_t size = sizeof(uint32_t);
  if (wait.kind == Kind::join) wait.holder_tid = int_at(futex->word);
  if (wait.kind == Kind::mutex) {
    constexpr uint64_t owner = 8;
    wait.holder_tid = int_at(wait.address + owner);
    size = is_wide ? 40 : 24;
  } else if (wait.kind == Kind::rwlock && is_wide) {
    // Its two futexes are at 8 and 12.
    constexpr uint64_t writer = 24;
    wait.address = {futex->word.value / 8 * 8 - 8};
    wait.holder_tid = int_at(wait.address + writer);
    size = 56;
  }
  wait.holder_tid = std::max(wait.holder_tid, 0);
  if (wait.holder_tid != 0) wait.holder = thread_with(wait.holder_tid, process);
  if (wait.holder) wait.holder_tid = 0;
  wait.bytes.resize(size);
  wait.bytes.resize(process.memory.read(wait.address, wait.bytes));
  return wait;
}

}  // namespace ripwalk::tracer
