#include "attach/waiter.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <chrono>

#include "attach/proc.h"
#include "attach/tracee.h"

namespace ripwalk::attach {
namespace {

using namespace std::chrono_literals;

constexpr pid_t any_thread = -1;
constexpr std::chrono::microseconds longest_spin{50};
constexpr uint32_t most_sleeps_after_miss = 1000;

// A disk answers sooner than this, so that its page faults don't change the order of threads.
constexpr auto longest_disk_wait = 100ms;
// After one sleep more are likely, and noticing each only at the next tick would be slow.
constexpr auto polling_period = 1s;
constexpr auto longest_disk_wait_while_polling = 1ms;

Stop classify(pid_t tid, int status) {
  using enum Stop::Kind;
  if (WIFEXITED(status)) return {.tid = tid, .kind = exited, .exit_code = WEXITSTATUS(status)};
  if (WIFSIGNALED(status)) return {tid, killed, WTERMSIG(status)};
  const int number = WSTOPSIG(status);
  switch (status >> 16) {
    case 0: return number == (SIGTRAP | 0x80) ? Stop{tid, system_call} : Stop{tid, signal, number};
    case PTRACE_EVENT_STOP:
      return number == SIGTRAP ? Stop{tid, interrupt} : Stop{tid, group_stop, number};
    case PTRACE_EVENT_EXEC: return {tid, exec};
    case PTRACE_EVENT_EXIT: return {tid, exiting};
    default: return {tid, clone};
  }
}

std::optional<Stop> ask_kernel(pid_t which, int options);

// Gives the fault in place of an interrupt or group stop that has overtaken it.
std::optional<Stop> put_fault_first(const Stop& stop) {
  const Tracee tracee(stop.tid);
  const bool is_job_control =
      stop.kind == Stop::Kind::interrupt || stop.kind == Stop::Kind::group_stop;
  if (!is_job_control || !tracee.has_queued_fault()) return stop;

  tracee.resume(Resume::freely);
  std::optional<Stop> fault;
  do fault = ask_kernel(stop.tid, 0);
  while (!fault && errno == EINTR);
  // The interrupt comes as a group stop again if that is still in force.
  if (stop.kind == Stop::Kind::group_stop) tracee.interrupt();
  return fault;
}

std::optional<Stop> accept(pid_t tid, int status) {
  const Stop stop = classify(tid, status);
  if (stop.kind == Stop::Kind::exiting) Tracee(tid).resume(Resume::freely);
  return put_fault_first(stop);
}

std::optional<Stop> ask_kernel(pid_t which, int options) {
  int status = 0;
  const pid_t tid = waitpid(which, &status, options | __WALL);
  return tid > 0 ? accept(tid, status) : std::nullopt;
}

}  // namespace

// Staying awake for a thread on another core halves the cost of a step. Where that doesn't pay, as
// on a shared core, it is tried ever more rarely.
std::optional<Stop> Waiter::await(pid_t which) {
  if (sleeps_left_ > 0) {
    --sleeps_left_;
    return ask_kernel(which, 0);
  }
  // On a shared core the thread has often run already, which says nothing for spinning.
  if (const auto stop = ask_kernel(which, WNOHANG)) return stop;
  const auto deadline = std::chrono::steady_clock::now() + longest_spin;
  do {
    if (const auto stop = ask_kernel(which, WNOHANG)) {
      sleeps_after_miss_ /= 2;
      return stop;
    }
  } while (std::chrono::steady_clock::now() < deadline);
  sleeps_left_ = sleeps_after_miss_ = std::min(2 * sleeps_after_miss_ + 1, most_sleeps_after_miss);
  return ask_kernel(which, 0);
}

std::optional<Stop> Waiter::wait_until_tick(pid_t tid) {
  if (const auto stop = take_kept(tid)) return stop;
  // Naming the thread spares the kernel a walk over all the others.
  if (const auto stop = await(tid)) return stop;
  if (errno == ECHILD) return Stop{tid, Stop::Kind::vanished};
  // The death of a leader isn't reported until the other threads have been waited for.
  while (const auto stop = ask_kernel(any_thread, WNOHANG)) {
    if (stop->tid == tid) return stop;
    put_back(*stop);
  }
  return std::nullopt;
}

Stop Waiter::wait_for(pid_t tid) {
  while (true)
    if (const auto stop = wait_until_tick(tid)) return *stop;
}

std::optional<Stop> Waiter::wait_while_awake(pid_t tid, Clock::duration limit) {
  std::optional<Clock::time_point> since;
  while (true) {
    if (const auto stop = latest_sleep_ ? poll(tid) : wait_until_tick(tid)) return stop;
    const Clock::time_point now = Clock::now();
    const Clock::duration waited = now - *(since = since.value_or(now));
    const char state = state_of(tid);
    if (state == 'Z') return Stop{tid, Stop::Kind::exiting};
    const bool is_stuck = state == 'D' && waited >= (latest_sleep_ ? longest_disk_wait_while_polling
                                                                   : longest_disk_wait);
    if (is_stuck) Tracee(tid).interrupt();
    if (state == 'S' || is_stuck || waited >= limit) {
      latest_sleep_ = now;
      return std::nullopt;
    }
    if (latest_sleep_ && (!state || now - *latest_sleep_ >= polling_period)) latest_sleep_.reset();
    sched_yield();
  }
}

std::optional<Stop> Waiter::wait_for_any() {
  return kept_.empty() ? await(any_thread) : take_kept(kept_.front().tid);
}

std::optional<Stop> Waiter::poll() {
  return kept_.empty() ? ask_kernel(any_thread, WNOHANG) : take_kept(kept_.front().tid);
}

std::optional<Stop> Waiter::poll(pid_t tid) {
  const auto stop = take_kept(tid);
  return stop ? stop : ask_kernel(tid, WNOHANG);
}

bool Waiter::has_tracees() const {
  // With __WCLONE an ordinary child counts only if it is traced.
  siginfo_t unused;
  return !kept_.empty() || waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT | __WCLONE) == 0;
}

std::optional<Stop> Waiter::recall(pid_t tid) {
  if (const auto unseen = poll(tid)) return unseen;
  // A signal's own si_code is small; at any other stop it is the wait status's upper part.
  const siginfo_t info = Tracee(tid).signal_info();
  const bool is_signal = info.si_code <= SI_KERNEL;
  if (!info.si_signo) return std::nullopt;
  return accept(tid, W_STOPCODE(is_signal ? info.si_signo : info.si_code));
}

std::optional<Stop> Waiter::take_kept(pid_t tid) {
  if (!keeps_stops_) return std::nullopt;
  const auto found = std::ranges::find(kept_, tid, &Stop::tid);
  if (found == kept_.end()) return std::nullopt;
  const Stop stop = *found;
  kept_.erase(found);
  return stop;
}

}  // namespace ripwalk::attach
