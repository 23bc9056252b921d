// Acts on each stop, then sends the thread on its way: to the scheduler while its process is under
// an engine, back to running natively, or, when ripwalk leaves, off for good.
#pragma once

#include "tracer/control/lifecycle.h"
#include "tracer/control/scheduler.h"
#include "tracer/control/signal_delivery.h"
#include "tracer/transparency/shared_core.h"

namespace ripwalk::tracer {

class Dispatcher {
 public:
  struct Services {
    const TraceOptions& options;
    attach::Waiter& waiter;
    SharedCore& core;
    Roster& roster;
    Scheduler& scheduler;
    ScopeKeeper& scope;
    Reporter& reporter;
    Lifecycle& lifecycle;
    SystemCalls& system_calls;
    SignalDelivery& signals;
  };

  explicit Dispatcher(const Services& services) : with_(services) {}

  // Any thread may be gone afterwards.
  void handle(const attach::Stop& stop);
  // Takes the process under an engine or lets it run natively, as its scope now demands.
  void review(ProcessNumber number);
  // Lets a stopped thread make, or go on with, its system call.
  void send_into_kernel(Thread& thread);
  // After a crash of ripwalk, which may have come between any stop and what follows from it.
  void recover();
  // From here on each thread is detached at its next rest.
  enum class Writes : uint8_t { finish, cut_short };
  void start_leaving(Writes writes);

 private:
  void handle_stopped(Thread& thread, const attach::Stop& stop);
  void handle_system_call(Thread& thread);
  void meet(Thread& thread);
  void place(Thread& thread);
  void release(Thread& thread);
  void let_run(Thread& thread);
  bool finishes_write(const Thread& thread) const;
  bool needs_engine(const Process& process) const;

  Services with_;
  bool is_leaving_ = false;
  Writes writes_ = Writes::finish;
};

}  // namespace ripwalk::tracer
