#include "tracer/control/job_control.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "attach/own_signals.h"

namespace ripwalk::tracer {
namespace {

using attach::OwnSignals;

// The program's children may have handlers to run too, or may not be about to stop at all.
constexpr uint32_t most_busy_ticks = std::chrono::seconds(1) / OwnSignals::tick_period;

bool has_terminal() {
  return static_cast<bool>(Descriptor(open("/dev/tty", O_RDONLY | O_CLOEXEC)));
}

bool is_stopped(const Process& process) {
  const auto count = [&](Thread::Activity activity) {
    return std::ranges::count(process.threads, activity, &Thread::activity);
  };
  const auto stopped = count(Thread::Activity::listening);
  return stopped > 0 && stopped + count(Thread::Activity::dying) == std::ssize(process.threads);
}

// Whoever else has stopped the program may continue it alone, and ripwalk must be running for that.
bool is_for_shell(const siginfo_t& stop, pid_t program) {
  const bool is_by_other = stop.si_code != SI_KERNEL && stop.si_pid != attach::inner_id_of(program);
  if (OwnSignals::was_asked_to_stop()) return !is_by_other || stop.si_signo == SIGTSTP;
  return !is_by_other && stop.si_signo != SIGSTOP && has_terminal();
}

}  // namespace

void JobControl::tick(ThreadTable& thread_table, pid_t program, bool is_busy) {
  const auto process = std::ranges::find(thread_table.processes(), program, &Process::pid);
  if (process == thread_table.processes().end()) {
    if (!thread_table.threads().empty() && OwnSignals::was_just_asked_to_stop())
      OwnSignals::stop(SIGTSTP);
    return;
  }
  if (!process->stop_signal || !is_stopped(*process) ||
      !is_for_shell(*process->stop_signal, program))
    return;
  if (is_busy && ++busy_ticks_ < most_busy_ticks) return;
  busy_ticks_ = 0;
  OwnSignals::stop(std::exchange(process->stop_signal, std::nullopt)->si_signo);
}

}  // namespace ripwalk::tracer
