#include "tracer/control/recovery.h"

#include "attach/injection.h"
#include "attach/restart.h"
#include "tracer/transparency/restarts.h"

namespace ripwalk::tracer {
namespace {

using attach::Stop;
using Activity = Thread::Activity;

// A step's, a burst's or a breakpoint's.
bool is_tracer_trap(const Thread& thread, const Stop& stop) {
  return stop.is_signal(SIGTRAP) && thread.tracee.signal_info().si_code > 0;
}

Stop bring_to_stop(const attach::Tracee& tracee, attach::Waiter& waiter) {
  if (const std::optional<Stop> stop = waiter.recall(tracee.tid())) return *stop;
  tracee.interrupt();
  return waiter.wait_for(tracee.tid());
}

// Not at a system call's entry: detaching would wake the call, which might then fail with EINTR.
Stop bring_to_rest(Thread& thread, attach::Waiter& waiter) {
  attach::Tracee& tracee = thread.tracee;
  const Stop stop = bring_to_stop(tracee, waiter);
  if (stop.kind != Stop::Kind::system_call || !tracee.fetch() || !tracee.system_call_entry())
    return stop;
  thread.mask.reveal(tracee);
  tracee.interrupt();
  tracee.resume(attach::Resume::to_system_call);
  return waiter.wait_for(tracee.tid());
}

}  // namespace

void recover_stops(Parts& parts, Dispatcher& dispatcher) {
  attach::Injection::undo_unfinished();
  for (auto& [number, thread] : parts.roster.threads()) {
    thread.process->dispositions.note_tracer_trap();
    if (thread.activity == Activity::dying || thread.pending_signal) continue;
    // A thread counts as stopped all through its step.
    const std::optional<Stop> stop = thread.activity == Activity::stopped
                                         ? bring_to_stop(thread.tracee, parts.waiter)
                                         : parts.waiter.recall(thread.tracee.tid());
    if (!stop) continue;
    if (is_tracer_trap(thread, *stop)) {
      thread.activity = Activity::stopped;
      thread.tracee.fetch();
    } else if (stop->kind == Stop::Kind::clone) {
      dispatcher.send_into_kernel(thread);
    } else {
      thread.activity = Activity::in_kernel;
      parts.waiter.put_back(*stop);
    }
  }
}

void drop_threads(Parts& parts) {
  attach::Injection::undo_unfinished();
  for (auto& [number, thread] : parts.roster.threads()) {
    if (thread.activity == Activity::dying) continue;
    attach::Tracee& tracee = thread.tracee;
    const Stop stop = bring_to_rest(thread, parts.waiter);
    if (stop.is_death() || !tracee.fetch()) continue;
    // Finding the call's true role might allocate.
    if (attach::is_in_system_call(tracee.raw()))
      arrange_restart(tracee, tracee.architecture(), Role::fragile);
    tracee.clear_breakpoints();
    thread.mask.reveal(tracee);
    thread.trap_flag.restore(tracee);
    const bool is_for_program = stop.kind == Stop::Kind::signal && !is_tracer_trap(thread, stop);
    tracee.detach(is_for_program ? stop.signal : 0);
  }
}

}  // namespace ripwalk::tracer
