#include "tracer/control/dispatcher.h"

#include <algorithm>

namespace ripwalk::tracer {
namespace {

using attach::Resume;
using attach::Stop;
using Activity = Thread::Activity;

bool is_breakpoint_hit(const Thread& thread, const Stop& stop) {
  return stop.is_signal(SIGTRAP) && thread.tracee.signal_info().si_code == TRAP_HWBKPT;
}

// Such a signal is blocked at a call's entry, but one that came an instant before still wakes it.
bool has_ignored_signal_pending(const Thread& thread) {
  return attach::status_of(thread.tracee.tid()).pending & thread.process->dispositions.ignored();
}

bool has_invited_tracer(const Thread* thread) { return thread->own_tracer.is_invited(); }

}  // namespace

void Dispatcher::handle(const Stop& stop) {
  if (stop.kind == Stop::Kind::exec) {
    if (const Thread* caller = with_.thread_table.find(attach::Tracee(stop.tid).event_tid()))
      for (const Thread* thread : caller->process->threads) with_.scheduler.remove(thread->number);
    return handle(with_.images.follow_exec(stop.tid));
  }
  Thread* thread = with_.thread_table.find(stop.tid);
  if (!thread) {
    with_.exits.follow_stranger(stop);
    return with_.births.follow_stranger(stop);
  }
  if (with_.scheduler.sleepers().contains(thread->number)) {
    with_.scheduler.remove(thread->number);
    return handle(finish_after_sleep(*thread, stop));
  }

  const ProcessNumber process = thread->process->number;
  with_.scheduler.remove(thread->number);
  if (thread->activity != Activity::dying) thread->activity = Activity::in_kernel;
  if (stop.is_death()) {
    with_.core.forget(stop.tid);
    with_.exits.follow_death(*thread, stop);
  } else if (thread->tracee.fetch()) {
    handle_stopped(*thread, stop);
  }
  review(process);
}

void Dispatcher::deliver_signal(Thread& thread) {
  if (const std::optional<Stop> stop = with_.signals.deliver(thread)) return handle(*stop);
  leave_asleep(thread);
}

void Dispatcher::leave_asleep(Thread& thread) {
  thread.activity = Activity::in_kernel;
  with_.scheduler.add_sleeper(thread.number);
}

// Gives the stop that is left to handle.
Stop Dispatcher::finish_after_sleep(Thread& thread, const Stop& stop) {
  if (!thread.delivery)
    return with_.engines.finish_after_sleep(thread, stop)
        .stop.value_or(Stop{stop.tid, Stop::Kind::interrupt});
  with_.signals.finish(thread, stop);
  return stop;
}

void Dispatcher::handle_stopped(Thread& thread, const Stop& stop) {
  if (stop.kind == Stop::Kind::system_call) return handle_system_call(thread);
  if (stop.kind == Stop::Kind::clone) {
    if (std::exchange(thread.runs_freely, false)) thread.mask.learn(thread.tracee);
    const std::optional<Stop> childs_first = with_.births.follow_clone(thread);
    send_into_kernel(thread);
    if (childs_first) handle(*childs_first);
    return;
  }

  if (stop.kind == Stop::Kind::interrupt) thread.tracee.take_interrupt();
  // A thread that ran natively may have set its own trap flag.
  if (!thread.is_under_engine) thread.trap_flag.learn(thread.tracee);
  if (thread.runs_freely) {
    thread.mask.learn(thread.tracee);
    // Its siblings may be under an engine already.
    if (!thread.is_new) thread.process->dispositions.learn_with_trap(stop.tid);
  }
  with_.system_calls.notice_interruption(thread);
  thread.load_registers();
  if (thread.is_under_engine) thread.load_extended_registers();
  if (std::exchange(thread.is_new, false)) meet(thread);
  if (stop.kind == Stop::Kind::group_stop) with_.system_calls.notice_group_stop(thread);
  if (stop.kind == Stop::Kind::group_stop && !is_leaving(thread)) {
    thread.activity = Activity::listening;
    thread.trap_flag.restore(thread.tracee);
    return thread.tracee.listen();
  }
  if (is_breakpoint_hit(thread, stop)) {
    Process& process = *thread.process;
    thread.claim_trap();
    thread.load_extended_registers();
    with_.scope.arrive(thread,
                       process.sites.at(thread.registers.rip, thread.tracee.architecture()));
  } else if (stop.kind == Stop::Kind::signal) {
    with_.signals.receive(thread, stop.signal);
  }
  place(thread);
}

void Dispatcher::handle_system_call(Thread& thread) {
  if (const auto request = thread.tracee.system_call_entry()) {
    thread.trap_flag.learn(thread.tracee);
    if (!Engines::postpones(thread, *request)) with_.system_calls.enter(thread, *request);
    if (thread.call) with_.core.hide_from(*thread.call);
    return send_into_kernel(thread);
  }
  const bool was_interrupted = thread.tracee.take_interrupt();
  if (thread.call && !thread.cut_transfer) {
    auto rest = CutTransfer::find(thread.tracee, thread.call->request, thread.process->memory);
    if (rest && (was_interrupted || has_ignored_signal_pending(thread))) thread.cut_transfer = rest;
  }
  if (with_.system_calls.exit(thread) == Role::yield && thread.number == with_.scheduler.current())
    with_.scheduler.spend(UINT64_MAX);
  // The signal or interrupt that woke a call that is to be restarted is reported next.
  if (thread.call && (!is_leaving(thread) || !thread.cut_transfer)) return send_into_kernel(thread);
  // A call leaves the extended registers alone, but for sigreturn, which has reloaded them.
  thread.load_registers();
  if (std::exchange(thread.is_new, false)) meet(thread);
  place(thread);
}

// The first rest of a thread that was found running.
void Dispatcher::meet(Thread& thread) {
  thread.rseq.learn(thread.tracee);
  thread.load_extended_registers();
  if (with_.options.on_attached)
    with_.options.on_attached(thread.number, thread.tracee.tid(), with_.reporter.backtrace(thread));
  with_.scope.arrive(thread, nullptr);
}

void Dispatcher::send_into_kernel(Thread& thread) {
  with_.scheduler.remove(thread.number);
  thread.activity = Activity::in_kernel;
  if (finishes_transfer(thread))
    thread.cut_transfer->start_piece(thread.tracee);
  else if (is_leaving(thread))
    thread.tracee.interrupt();
  thread.resume(Resume::to_system_call);
}

void Dispatcher::place(Thread& thread) {
  Process& process = *thread.process;
  thread.activity = Activity::stopped;
  if (thread.own_tracer.is_invited() && !is_leaving_) return;  // for make_way
  if (leaves(thread) || !needs_engine(process)) return release(thread);
  if (!std::exchange(thread.is_under_engine, true)) thread.load_extended_registers();
  thread.tracee.clear_breakpoints();
  if (!process.is_ending) with_.scheduler.add(thread.number);
}

void Dispatcher::release(Thread& thread) {
  Process& process = *thread.process;
  with_.scheduler.remove(thread.number);
  // That is done under control, which tells a crash from a handled signal.
  if (thread.pending_signal) return deliver_signal(thread);
  thread.trap_flag.restore(thread.tracee);
  thread.is_under_engine = false;
  with_.core.unpin(thread.tracee.tid());
  bool is_frozen = false;
  if (leaves(thread) || !with_.scope.is_live(process))
    is_frozen = !process.undo_changes(thread, with_.waiter);
  else
    process.dispositions.repair(thread.tracee, process.memory, with_.waiter);
  thread.rseq.reveal(process.memory, thread.registers.rip);
  thread.mask.end_hold();
  if (!leaves(thread)) return let_run(thread);
  if (is_frozen && is_leaving_) return;  // until start_leaving() comes again
  if (finishes_transfer(thread)) return send_into_kernel(thread);
  detach(thread);
}

void Dispatcher::detach(Thread& thread) {
  thread.tracee.clear_breakpoints();
  thread.mask.reveal(thread.tracee);
  thread.trap_flag.restore(thread.tracee);
  // If that fails it has been killed, and is kept until it reports so.
  thread.activity = Activity::in_kernel;
  if (!thread.tracee.detach()) return;
  if (!thread.fatal_fault) return with_.exits.forget(thread);
  with_.exits.follow_death(thread, {thread.tracee.tid(), Stop::Kind::killed, thread.fatal_fault});
}

// While tracing may still start, system calls stop it too: they load code and block SIGTRAP.
void Dispatcher::let_run(Thread& thread) {
  Process& process = *thread.process;
  if (!thread.tracee.set_breakpoints(with_.scope.places_to_watch(process)) &&
      thread.tracee.fetch()) {
    process.lacks_breakpoints = true;
    return place(thread);
  }
  thread.activity = Activity::native;
  // A call that is to be restarted is seen through, so that the same wake-up can't hit it again.
  if (thread.call) return send_into_kernel(thread);
  if (!with_.scope.is_live(process) && !process.expects_own_tracer) {
    thread.mask.reveal(thread.tracee);
    thread.runs_freely = true;
    with_.emitter.announce_unseen_calls();
    return thread.resume(Resume::freely);
  }
  thread.mask.disguise(thread.tracee);
  thread.resume(Resume::to_system_call);
}

bool Dispatcher::needs_engine(const Process& process) const {
  if (with_.scope.is_tracing(process)) return true;
  // Only an engine sees rdtsc and cpuid, which --deterministic has to answer.
  return with_.scope.is_live(process) &&
         (with_.options.deterministic || process.lacks_breakpoints ||
          with_.scope.places_to_watch(process).size() > attach::Tracee::max_breakpoints);
}

void Dispatcher::review(ProcessNumber number) {
  const auto found = std::ranges::find(with_.thread_table.processes(), number, &Process::number);
  if (found == with_.thread_table.processes().end() || is_leaving_) return;
  Process& process = *found;
  if (process.is_released || std::ranges::any_of(process.threads, has_invited_tracer))
    return make_way(process);
  const bool is_controlled = needs_engine(process);
  std::vector<Address> watched;
  if (!is_controlled) watched = with_.scope.places_to_watch(process);
  const bool has_new_places = watched != process.watched && !watched.empty();
  if (is_controlled == process.controlled && process.is_ending == process.was_ending &&
      watched == process.watched)
    return;
  process.controlled = is_controlled;
  process.was_ending = process.is_ending;
  process.watched = std::move(watched);

  std::vector<pid_t> stopped;
  for (Thread* thread : process.threads) {
    if (thread->activity == Activity::stopped) stopped.push_back(thread->tracee.tid());
    if (thread->activity != Activity::native || !(is_controlled || has_new_places)) continue;
    thread->tracee.interrupt();
    thread->activity = Activity::in_kernel;
  }
  // Releasing one thread can end any other.
  for (const pid_t tid : stopped) {
    Thread* thread = with_.thread_table.find(tid);
    if (!thread || thread->activity != Activity::stopped) continue;
    with_.scheduler.remove(thread->number);
    if (!thread->process->is_ending) place(*thread);
  }
}

// The program's own tracer waits for the thread that invited it, so that one goes last.
void Dispatcher::make_way(Process& process) {
  std::vector<Thread*> others = process.threads;
  std::erase_if(others, [&](const Thread* thread) {
    const bool is_dead_leader =
        thread->activity == Activity::dying && thread->tracee.tid() == process.pid;
    return has_invited_tracer(thread) || is_dead_leader;
  });
  if (!process.is_released) {
    const ProcessNumber number = process.number;
    with_.exits.begin_release(process);
    release_or_interrupt(others);
    review(number);
  } else if (others.empty()) {
    release_or_interrupt(process.threads);
  }
}

bool Dispatcher::finishes_transfer(const Thread& thread) const {
  return thread.cut_transfer && transfers_ == Transfers::finish;
}

void Dispatcher::start_leaving(Transfers transfers) {
  is_leaving_ = true;
  transfers_ = transfers;
  // A thread may have hit a breakpoint that is reported only after another has been let go.
  for (Process& process : with_.thread_table.processes())
    if (!process.watched.empty()) process.dispositions.note_tracer_trap();
  std::vector<Thread*> threads;
  for (auto& [number, thread] : with_.thread_table.threads()) threads.push_back(&thread);
  release_or_interrupt(threads);
}

void Dispatcher::release_or_interrupt(const std::vector<Thread*>& threads) {
  std::vector<pid_t> stopped;
  for (const Thread* thread : threads) {
    if (thread->activity == Activity::stopped)
      stopped.push_back(thread->tracee.tid());
    else
      thread->tracee.interrupt();
  }
  for (const pid_t tid : stopped)
    if (Thread* thread = with_.thread_table.find(tid);
        thread && thread->activity == Activity::stopped)
      release(*thread);
}

}  // namespace ripwalk::tracer
