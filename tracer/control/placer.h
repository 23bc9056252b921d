// Decides what a stopped thread does next: it joins the scheduler if its process is under an
// engine, runs natively if not, or is detached if ripwalk is leaving.
#pragma once

#include <functional>

#include "tracer/control/exits.h"
#include "tracer/control/scheduler.h"
#include "tracer/transparency/shared_core.h"

namespace ripwalk::tracer {

class Placer {
 public:
  // `deliver_signal` passes on a thread's pending signal, and handles the stop that follows.
  Placer(const TraceOptions& options, attach::Waiter& waiter, ThreadTable& thread_table,
         Scheduler& scheduler, SharedCore& core, Emitter& emitter, const ScopeKeeper& scope,
         Exits& exits, std::function<void(Thread&)> deliver_signal)
      : options_(options),
        waiter_(waiter),
        thread_table_(thread_table),
        scheduler_(scheduler),
        core_(core),
        emitter_(emitter),
        scope_(scope),
        exits_(exits),
        deliver_signal_(std::move(deliver_signal)) {}

  // For a thread whose stop has been handled. Any thread may be gone afterwards.
  void place(Thread& thread);
  // Lets a stopped thread make, or go on with, its system call.
  void send_into_kernel(Thread& thread);
  // Takes the process under an engine or lets it run natively, as its scope now demands.
  void review(ProcessNumber number);
  // After a turn under an engine, in which the scope may have ended.
  void review_after_turn(const Process& process) {
    if (!scope_.is_tracing(process)) review(process.number);
  }
  // From here on each thread is detached at its next rest.
  enum class Transfers : uint8_t { finish, cut_short };
  void start_leaving(Transfers transfers);
  bool is_leaving(const Thread& thread) const { return is_leaving_ || thread.process->is_released; }

 private:
  void release(Thread& thread);
  void let_run(Thread& thread);
  void detach(Thread& thread);
  void make_way(Process& process);
  void release_or_interrupt(const std::vector<Thread*>& threads);
  bool leaves(const Thread& thread) const { return is_leaving(thread) || thread.fatal_fault; }
  bool finishes_transfer(const Thread& thread) const;
  bool needs_engine(const Process& process) const;

  const TraceOptions& options_;
  attach::Waiter& waiter_;
  ThreadTable& thread_table_;
  Scheduler& scheduler_;
  SharedCore& core_;
  Emitter& emitter_;
  const ScopeKeeper& scope_;
  Exits& exits_;
  std::function<void(Thread&)> deliver_signal_;
  bool is_leaving_ = false;
  Transfers transfers_ = Transfers::finish;
};

}  // namespace ripwalk::tracer
