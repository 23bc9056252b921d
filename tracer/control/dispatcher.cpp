#include "tracer/control/dispatcher.h"

namespace ripwalk::tracer {
namespace {

using attach::Stop;
using Activity = Thread::Activity;

bool is_breakpoint_hit(const Thread& thread, const Stop& stop) {
  return stop.is_signal(SIGTRAP) && thread.tracee.signal_info().si_code == TRAP_HWBKPT;
}

// Such a signal is blocked at a call's entry, but one that came an instant before still wakes it.
bool has_ignored_signal_pending(const Thread& thread) {
  return attach::status_of(thread.tracee.tid()).pending & thread.process->dispositions.ignored();
}

}  // namespace

void Dispatcher::handle(const Stop& stop) {
  if (stop.kind == Stop::Kind::exec) {
    if (const Thread* caller = thread_table_.find(attach::Tracee(stop.tid).event_tid()))
      for (const Thread* thread : caller->process->threads) scheduler_.remove(thread->number);
    return handle(images_.follow_exec(stop.tid));
  }
  Thread* thread = thread_table_.find(stop.tid);
  if (!thread) {
    exits_.follow_stranger(stop);
    return births_.follow_stranger(stop);
  }
  if (scheduler_.sleepers().contains(thread->number)) {
    scheduler_.remove(thread->number);
    return handle(finish_after_sleep(*thread, stop));
  }

  const ProcessNumber process = thread->process->number;
  scheduler_.remove(thread->number);
  if (thread->activity != Activity::dying) thread->activity = Activity::in_kernel;
  if (stop.is_death()) {
    core_.forget(stop.tid);
    exits_.follow_death(*thread, stop);
  } else if (thread->tracee.fetch()) {
    handle_stopped(*thread, stop);
  }
  placer_.review(process);
}

void Dispatcher::deliver_signal(Thread& thread) {
  if (const std::optional<Stop> stop = signals_.deliver(thread)) return handle(*stop);
  leave_asleep(thread);
}

void Dispatcher::leave_asleep(Thread& thread) {
  thread.activity = Activity::in_kernel;
  scheduler_.add_sleeper(thread.number);
}

// Gives the stop that is left to handle.
Stop Dispatcher::finish_after_sleep(Thread& thread, const Stop& stop) {
  if (!thread.delivery)
    return engines_.finish_after_sleep(thread, stop)
        .stop.value_or(Stop{stop.tid, Stop::Kind::interrupt});
  signals_.finish(thread, stop);
  return stop;
}

void Dispatcher::handle_stopped(Thread& thread, const Stop& stop) {
  if (stop.kind == Stop::Kind::system_call) return handle_system_call(thread);
  if (stop.kind == Stop::Kind::clone) {
    if (std::exchange(thread.runs_freely, false)) thread.mask.learn(thread.tracee);
    const std::optional<Stop> childs_first = births_.follow_clone(thread);
    placer_.send_into_kernel(thread);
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
  system_calls_.notice_interruption(thread);
  thread.load_registers();
  if (thread.is_under_engine) thread.load_extended_registers();
  if (std::exchange(thread.is_new, false)) arrivals_.meet(thread);
  if (stop.kind == Stop::Kind::group_stop) system_calls_.notice_group_stop(thread);
  if (stop.kind == Stop::Kind::group_stop && !placer_.is_leaving(thread)) {
    thread.activity = Activity::listening;
    thread.trap_flag.restore(thread.tracee);
    return thread.tracee.listen();
  }
  if (is_breakpoint_hit(thread, stop))
    arrivals_.at_breakpoint(thread);
  else if (stop.kind == Stop::Kind::signal)
    signals_.receive(thread, stop.signal);
  placer_.place(thread);
}

void Dispatcher::handle_system_call(Thread& thread) {
  if (const auto request = thread.tracee.system_call_entry()) {
    thread.trap_flag.learn(thread.tracee);
    if (!Engines::postpones(thread, *request)) system_calls_.enter(thread, *request);
    if (thread.call) core_.hide_from(*thread.call);
    // A server makes little but reads and writes, and most of its other threads wait on futexes.
    constexpr uint32_t carries_data = abi::CallTraits::reads | abi::CallTraits::writes;
    if (thread.process->controlled &&
        !(thread.call && abi::traits_of(thread.call->name()).has(carries_data)))
      scheduler_.note_woken(Scheduler::Woken::anybody);
    return placer_.send_into_kernel(thread);
  }
  const bool was_interrupted = thread.tracee.take_interrupt();
  if (thread.call && !thread.cut_transfer) {
    auto rest = CutTransfer::find(thread.tracee, thread.call->request, thread.process->memory);
    if (rest && (was_interrupted || has_ignored_signal_pending(thread))) thread.cut_transfer = rest;
  }
  if (system_calls_.exit(thread) == Role::yield && thread.number == scheduler_.current())
    scheduler_.spend(UINT64_MAX);
  // The signal or interrupt that woke a call that is to be restarted is reported next.
  if (thread.call && (!placer_.is_leaving(thread) || !thread.cut_transfer))
    return placer_.send_into_kernel(thread);
  // A call leaves the extended registers alone, but for sigreturn, which has reloaded them.
  thread.load_registers();
  if (std::exchange(thread.is_new, false)) arrivals_.meet(thread);
  placer_.place(thread);
}

}  // namespace ripwalk::tracer
