#include "tracer/control/exits.h"

#include <sched.h>
#include <spdlog/spdlog.h>

#include <chrono>

#include "abi/syscalls/names.h"

namespace ripwalk::tracer {
namespace {

using attach::Stop;

// A thread that another's exec kills reports an exit with 0, as after another's exit_group(0). But
// only after an exec does a thread outlive the process's memory.
bool was_killed_by_exec(const Process& process, const Stop& death) {
  if (death.kind != Stop::Kind::exited || death.exit_code != 0) return false;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  while (true) {
    const bool has_memory =
        process.memory.read_value<uint8_t>(process.random_bytes.start).has_value();
    if (!attach::has_live_thread(process.pid)) return false;
    if (!has_memory || std::chrono::steady_clock::now() >= deadline) return true;
    sched_yield();
  }
}

}  // namespace

ExitStatus exit_status_of(const Stop& death) {
  if (death.kind == Stop::Kind::killed) return {.signal = abi::signal_name(death.signal)};
  if (death.kind == Stop::Kind::exited) return {.code = death.exit_code};
  return {};
}

void Exits::begin_release(Process& process) {
  if (scope_.is_live(process)) {
    has_released_in_scope_ = true;
    spdlog::info(
        "process {} is about to trace itself, as a leak check does, so its trace ends here",
        static_cast<uint32_t>(process.number));
  }
  scope_.stop_showing(process);
  process.window = Window::closed;
  process.is_released = true;
  has_released_launched_ |= process.pid == launched_.pid;
}

void Exits::follow_stranger(const Stop& stop) {
  if (awaits_released() && stop.tid == launched_.child) {
    emitter_.emit(Exit{first_process, std::nullopt, exit_status_of(stop)});
    outcome_ = stop;
  }
}

void Exits::follow_death(Thread& thread, const Stop& stop) {
  Process& process = *thread.process;
  if (thread.activity != Thread::Activity::dying) {
    thread.activity = Thread::Activity::dying;
    if (!process.is_ending) system_calls_.record_unfinished(thread);
    scope_.stop_showing(thread);
    if (thread.is_exiting_alone && process.threads.size() > 1 && scope_.is_live(process))
      emitter_.emit(Exit{process.number, thread.number});
  }
  const bool is_usurped = options_.scope.one_thread && !thread.is_exiting_alone &&
                          (stop.kind == Stop::Kind::vanished || was_killed_by_exec(process, stop));
  const bool ends_alone = is_usurped || (options_.scope.one_thread && thread.is_exiting_alone);
  // The end of a leader is reported only after that of all the other threads, traced or not.
  if (stop.kind == Stop::Kind::exiting && !(ends_alone && stop.tid == process.pid)) return;
  if (process.threads.size() == 1) {
    emitter_.emit(Exit{process.number, ends_alone ? std::optional(thread.number) : std::nullopt,
                       is_usurped ? ExitStatus{} : exit_status_of(stop)});
    if (process.number == first_process && !ends_alone) outcome_ = stop;
  }
  forget(thread);
}

void Exits::forget(Thread& thread) {
  const Process& process = *thread.process;
  thread_table_.remove(thread);
  if (process.threads.empty()) thread_table_.remove(process);
}

}  // namespace ripwalk::tracer
