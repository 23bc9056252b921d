#include "tracer/record/wait_reader.h"

#include <linux/futex.h>

#include <algorithm>
#include <array>

#include "abi/syscalls/names.h"
#include "attach/proc.h"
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

std::optional<FutexWait> futex_wait_of(const Thread& thread) {
  using enum Register;
  constexpr uint16_t syscall = 0x050f, int_0x80 = 0x80cd;
  const Registers& registers = thread.registers;
  const auto instruction = thread.process->memory.read_value<uint16_t>(registers.rip);
  if (instruction != syscall && instruction != int_0x80) return std::nullopt;

  const bool is_wide = instruction == syscall;
  const std::array passed_in =
      is_wide ? std::array{rdi, rsi, rdx, r10} : std::array{rbx, rcx, rdx, rsi};
  const std::string name =
      abi::syscall_name(is_wide ? Architecture::x86_64 : Architecture::x86_32, registers[rax]);
  const bool is_futex = name == "futex" || name == "futex_time64";
  const int command = static_cast<int>(registers[passed_in[1]]) & FUTEX_CMD_MASK;
  if ((!is_futex && name != "restart_syscall") ||
      (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET && command != FUTEX_LOCK_PI &&
       command != FUTEX_LOCK_PI2))
    return std::nullopt;
  return FutexWait{{registers[passed_in[0]]},
                   command,
                   static_cast<uint32_t>(registers[passed_in[2]]),
                   registers[passed_in[3]] != 0,
                   is_futex};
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
  const std::optional<FutexWait> futex = futex_wait_of(thread);
  if (!futex) return std::nullopt;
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
