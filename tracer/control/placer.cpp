#include "tracer/control/placer.h"

#include <algorithm>

namespace ripwalk::tracer {
namespace {

using attach::Resume;
using attach::Stop;
using Activity = Thread::Activity;

bool has_invited_tracer(const Thread* thread) { return thread->own_tracer.is_invited(); }

}  // namespace

void Placer::send_into_kernel(Thread& thread) {
  scheduler_.remove(thread.number);
  thread.activity = Activity::in_kernel;
  if (finishes_transfer(thread))
    thread.cut_transfer->start_piece(thread.tracee);
  else if (is_leaving(thread))
    thread.tracee.interrupt();
  thread.resume(Resume::to_system_call);
}

void Placer::place(Thread& thread) {
  Process& process = *thread.process;
  thread.activity = Activity::stopped;
  if (thread.own_tracer.is_invited() && !is_leaving_) return;  // for make_way
  if (leaves(thread) || !needs_engine(process)) return release(thread);
  if (!std::exchange(thread.is_under_engine, true)) thread.load_extended_registers();
  thread.tracee.clear_breakpoints();
  if (!process.is_ending) scheduler_.add(thread.number);
}

void Placer::release(Thread& thread) {
  Process& process = *thread.process;
  scheduler_.remove(thread.number);
  // Deliver the signal first, while ripwalk can still tell a crash from a handled signal.
  if (thread.pending_signal) return deliver_signal_(thread);
  thread.trap_flag.restore(thread.tracee);
  thread.is_under_engine = false;
  core_.unpin(thread.tracee.tid());
  bool is_frozen = false;
  if (leaves(thread) || !scope_.is_live(process))
    is_frozen = !process.undo_changes(thread, waiter_);
  else
    process.dispositions.repair(thread.tracee, process.memory, waiter_);
  thread.rseq.reveal(process.memory, thread.registers.rip);
  thread.mask.end_hold();
  if (!leaves(thread)) return let_run(thread);
  if (is_frozen && is_leaving_) return;  // until start_leaving() comes again
  if (finishes_transfer(thread)) return send_into_kernel(thread);
  detach(thread);
}

void Placer::detach(Thread& thread) {
  thread.tracee.clear_breakpoints();
  thread.mask.reveal(thread.tracee);
  thread.trap_flag.restore(thread.tracee);
  // Detaching fails if the thread has been killed. It is then kept until its death is reported.
  thread.activity = Activity::in_kernel;
  if (!thread.tracee.detach()) return;
  if (!thread.fatal_fault) return exits_.forget(thread);
  exits_.follow_death(thread, {thread.tracee.tid(), Stop::Kind::killed, thread.fatal_fault});
}

// While tracing may still start, system calls stop it too: they load code and block SIGTRAP.
void Placer::let_run(Thread& thread) {
  Process& process = *thread.process;
  if (!thread.tracee.set_breakpoints(scope_.places_to_watch(process)) && thread.tracee.fetch()) {
    process.lacks_breakpoints = true;
    return place(thread);
  }
  thread.activity = Activity::native;
  // Follow a restarted call to its end, so that the same wake-up can't interrupt it again.
  if (thread.call) return send_into_kernel(thread);
  if (!scope_.is_live(process) && !process.expects_own_tracer) {
    thread.mask.reveal(thread.tracee);
    thread.runs_freely = true;
    emitter_.announce_unseen_calls();
    return thread.resume(Resume::freely);
  }
  thread.mask.disguise(thread.tracee);
  thread.resume(Resume::to_system_call);
}

bool Placer::needs_engine(const Process& process) const {
  if (scope_.is_tracing(process)) return true;
  // Only an engine sees rdtsc and cpuid, which --deterministic has to answer.
  return scope_.is_live(process) &&
         (options_.deterministic || process.lacks_breakpoints ||
          scope_.places_to_watch(process).size() > attach::Tracee::max_breakpoints);
}

void Placer::review(ProcessNumber number) {
  const auto found = std::ranges::find(thread_table_.processes(), number, &Process::number);
  if (found == thread_table_.processes().end() || is_leaving_) return;
  Process& process = *found;
  if (process.is_released || std::ranges::any_of(process.threads, has_invited_tracer))
    return make_way(process);
  const bool is_controlled = needs_engine(process);
  std::vector<Address> watched;
  if (!is_controlled) watched = scope_.places_to_watch(process);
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
    Thread* thread = thread_table_.find(tid);
    if (!thread || thread->activity != Activity::stopped) continue;
    scheduler_.remove(thread->number);
    if (!thread->process->is_ending) place(*thread);
  }
}

// The program's own tracer waits for the thread that invited it, so that one goes last.
void Placer::make_way(Process& process) {
  std::vector<Thread*> others = process.threads;
  std::erase_if(others, [&](const Thread* thread) {
    const bool is_dead_leader =
        thread->activity == Activity::dying && thread->tracee.tid() == process.pid;
    return has_invited_tracer(thread) || is_dead_leader;
  });
  if (!process.is_released) {
    const ProcessNumber number = process.number;
    exits_.begin_release(process);
    release_or_interrupt(others);
    review(number);
  } else if (others.empty()) {
    release_or_interrupt(process.threads);
  }
}

bool Placer::finishes_transfer(const Thread& thread) const {
  return thread.cut_transfer && transfers_ == Transfers::finish;
}

void Placer::start_leaving(Transfers transfers) {
  is_leaving_ = true;
  transfers_ = transfers;
  // A thread may have hit a breakpoint that is reported only after another has been let go.
  for (Process& process : thread_table_.processes())
    if (!process.watched.empty()) process.dispositions.note_tracer_trap();
  std::vector<Thread*> threads;
  for (auto& [number, thread] : thread_table_.threads()) threads.push_back(&thread);
  release_or_interrupt(threads);
}

void Placer::release_or_interrupt(const std::vector<Thread*>& threads) {
  std::vector<pid_t> stopped;
  for (const Thread* thread : threads) {
    if (thread->activity == Activity::stopped)
      stopped.push_back(thread->tracee.tid());
    else
      thread->tracee.interrupt();
  }
  for (const pid_t tid : stopped)
    if (Thread* thread = thread_table_.find(tid); thread && thread->activity == Activity::stopped)
      release(*thread);
}

}  // namespace ripwalk::tracer
