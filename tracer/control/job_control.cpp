#include "tracer/control/job_control.h"

#include <fcntl.h>

#include <algorithm>

#include "attach/own_signals.h"

namespace ripwalk::tracer {
namespace {

using attach::OwnSignals;

// The program's children may have handlers to run too, or may not be about to stop at all.
constexpr uint32_t most_busy_ticks = std::chrono::seconds(1) / OwnSignals::tick_period;

bool has_terminal() {
  return static_cast<bool>(Descriptor(open("/dev/tty", O_RDONLY | O_CLOEXEC)));
}

bool is_stopped(const Thread* thread) {
  return thread->activity == Thread::Activity::listening ||
         thread->activity == Thread::Activity::dying;
}

}  // namespace

void JobControl::tick(Roster& roster, pid_t program, bool is_busy) {
  const auto process = std::ranges::find(roster.processes(), program, &Process::pid);
  const bool is_asked = OwnSignals::is_asked_to_stop();
  if (process == roster.processes().end()) {
    if (is_asked) OwnSignals::stop(SIGTSTP);
    return;
  }
  // Whoever else has stopped the program may continue it alone, which ripwalk must be there for.
  const int signal = process->new_stop_signal;
  if (!signal || !std::ranges::all_of(process->threads, is_stopped) ||
      !(is_asked || (signal != SIGSTOP && has_terminal())))
    return;
  if (is_busy && ++busy_ticks_ < most_busy_ticks) return;
  busy_ticks_ = 0;
  process->new_stop_signal = 0;
  OwnSignals::stop(signal);
}

}  // namespace ripwalk::tracer
