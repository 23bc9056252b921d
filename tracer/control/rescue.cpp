#include "tracer/control/rescue.h"

#include <sched.h>

#include "attach/injection.h"
#include "attach/restart.h"
#include "tracer/burst/engine.h"
#include "tracer/step/stepper.h"
#include "tracer/transparency/restarts.h"

namespace ripwalk::tracer {
namespace {

using namespace std::chrono_literals;
using attach::Resume;
using attach::Stop;
using Activity = Thread::Activity;
using Clock = attach::Waiter::Clock;

constexpr auto patience_with_transfers = 2s;

// Here a thread's activity is `stopped` once it is at rest, and `dying` once it needs nothing more.
class ThreadRescue {
 public:
  ThreadRescue(Thread& thread, attach::Waiter& waiter)
      : thread_(thread), tracee_(thread.tracee), process_(*thread.process), waiter_(waiter) {}

  // At rest a thread is in its own code, with its own registers and mask, and holds no signal. One
  // that can't be woken is left as it is.
  void bring_to_rest() {
    thread_.activity = Activity::in_kernel;
    std::optional<Stop> stop = waiter_.recall(tracee_.tid());
    if (!stop) {
      tracee_.interrupt();
      stop = waiter_.wait_while_awake(tracee_.tid(), attach::longest_interrupt);
    }
    while (stop && !rests_at(*stop))
      stop = waiter_.wait_while_awake(tracee_.tid(), attach::longest_interrupt);
  }

  void mend_process() {
    if (!process_.undo_changes(thread_, waiter_)) thread_.activity = Activity::in_kernel;
  }

  // It never blocks, since one transfer may be waiting for another. The thread counts as `native`
  // while a piece is under way.
  void advance_transfer() {
    if (thread_.activity == Activity::stopped) {
      if (!thread_.cut_transfer) return detach();
      thread_.cut_transfer->start_piece(tracee_);
      thread_.activity = Activity::native;
    } else if (const std::optional<Stop> stop = waiter_.poll(tracee_.tid()); !stop) {
      return;
    } else if (stop->is_death() || !tracee_.fetch() || !tracee_.system_call_entry()) {
      return bring_to_rest();
    }
    thread_.resume(Resume::to_system_call);
  }

  void detach() {
    tracee_.detach();
    thread_.activity = Activity::dying;
  }

 private:
  // Returns false if the thread isn't at rest yet and has been resumed.
  bool rests_at(const Stop& stop) {
    if (stop.ends_image() || !tracee_.fetch()) return give_up(stop);
    leave_engine(stop);
    tracee_.clear_breakpoints();
    thread_.mask.reveal(tracee_);
    if (stop.kind == Stop::Kind::clone) release_child();
    // Detaching it inside a call would wake the call, which might then fail with EINTR.
    if (stop.kind == Stop::Kind::clone || tracee_.system_call_entry())
      return go_on(Resume::to_system_call);
    leave_system_call();
    thread_.rseq.reveal(process_.memory, {tracee_.raw().rip});
    if (stop.kind == Stop::Kind::signal && is_for_program(tracee_.signal_info())) {
      // A handler cuts a transfer short natively too. Otherwise it is found again at the next stop.
      thread_.cut_transfer.reset();
      return go_on(Resume::freely, stop.signal);
    }
    thread_.trap_flag.restore(tracee_);
    thread_.activity = Activity::stopped;
    return true;
  }

  // The interrupt stops it again before it runs any user code.
  bool go_on(Resume how, int signal = 0) {
    tracee_.interrupt();
    thread_.resume(how, signal);
    return false;
  }

  bool give_up(const Stop& stop) {
    thread_.activity = Activity::dying;
    // An exec has ended the other threads, and has taken all that ripwalk put into the process.
    if (stop.kind == Stop::Kind::exec)
      for (Thread* other : process_.threads) other->activity = Activity::dying;
    return true;
  }

  void leave_engine(const Stop& stop) {
    if (!thread_.is_under_engine) thread_.trap_flag.learn(tracee_);
    if (thread_.step) Stepper::conclude(thread_, stop);
    if (process_.bursts && process_.bursts->occupant() == &thread_) process_.bursts->abandon(stop);
  }

  void leave_system_call() {
    if (thread_.cut_transfer) {
      if (!thread_.cut_transfer->end_piece(tracee_)) thread_.cut_transfer.reset();
      return;
    }
    const std::optional<SyscallRequest> request = tracee_.interrupted_system_call();
    if (!request) return;
    if (thread_.call && thread_.call->request.number == request->number)
      restore_timeout(tracee_, *thread_.call);
    // A new action that has been learned already must not pass for the old one.
    if (thread_.call || !request->args[1])
      process_.dispositions.mend_old_action(*request, process_.memory);
    // Finding the call's true role might allocate.
    if (!arrange_restart(tracee_, request->abi, Role::fragile))
      thread_.cut_transfer = CutTransfer::find(tracee_, *request, process_.memory);
  }

  bool is_for_program(const siginfo_t& info) const {
    // An ignored SIGTRAP is fatal until its disposition has been restored.
    if (!attach::is_exception(info))
      return info.si_signo != SIGTRAP || !process_.dispositions.ignores_trap();
    if (thread_.is_at_tracer_trap) return false;
    return info.si_signo != SIGTRAP || info.si_code != TRAP_HWBKPT;
  }

  // A new thread or process may have inherited signals that ripwalk was holding back.
  void release_child() {
    const attach::Tracee child(tracee_.event_tid());
    if (!waiter_.recall(child.tid()) &&
        !waiter_.wait_while_awake(child.tid(), attach::longest_interrupt))
      return;
    thread_.mask.impose_on(child);
  }

  Thread& thread_;
  attach::Tracee& tracee_;
  Process& process_;
  attach::Waiter& waiter_;
};

}  // namespace

void rescue(ThreadTable& thread_table, attach::Waiter& waiter, void (*on_long_wait)()) {
  waiter.stop_keeping();
  attach::Injection::undo_unfinished();
  // Applies `action` to each thread that is due. Returns whether there was one.
  const auto each = [&](bool (*is_due)(Activity), void (ThreadRescue::*action)()) {
    bool has_found = false;
    for (auto& [number, thread] : thread_table.threads()) {
      if (!is_due(thread.activity)) continue;
      has_found = true;
      (ThreadRescue(thread, waiter).*action)();
    }
    return has_found;
  };
  const auto is_held = [](Activity activity) { return activity != Activity::dying; };
  const auto is_at_rest = [](Activity activity) { return activity == Activity::stopped; };
  const auto is_due_to_go = [](Activity activity) { return activity <= Activity::native; };

  while (each(is_held, &ThreadRescue::bring_to_rest)) {
    for (Process& process : thread_table.processes()) process.dispositions.note_tracer_trap();
    each(is_at_rest, &ThreadRescue::mend_process);
    const Clock::time_point deadline = Clock::now() + patience_with_transfers;
    while (Clock::now() < deadline && each(is_due_to_go, &ThreadRescue::advance_transfer))
      sched_yield();
    each(is_due_to_go, &ThreadRescue::bring_to_rest);
    each(is_at_rest, &ThreadRescue::detach);
    if (!thread_table.holds_live_thread()) return;
    on_long_wait();
    usleep(20'000);
  }
}

}  // namespace ripwalk::tracer
