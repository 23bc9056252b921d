// Gives the threads that are under an engine their turns, and waits when none can run.
#pragma once

#include "tracer/code/site_sweeper.h"
#include "tracer/control/dispatcher.h"

namespace ripwalk::tracer {

class RunLoop {
 public:
  RunLoop(const TraceOptions& options, attach::Waiter& waiter, ThreadTable& thread_table,
          Scheduler& scheduler, SiteSweeper& sweeper, Engines& engines, Arrivals& arrivals,
          MemoryImager& imager, Placer& placer, Dispatcher& dispatcher)
      : options_(options),
        waiter_(waiter),
        thread_table_(thread_table),
        scheduler_(scheduler),
        sweeper_(sweeper),
        engines_(engines),
        arrivals_(arrivals),
        imager_(imager),
        placer_(placer),
        dispatcher_(dispatcher) {}

  // One step, burst, system call, signal, change of threads or wait. A signal to ripwalk ends a
  // wait.
  void proceed();
  // Waits until a thread in the kernel has stopped, ended or gone to sleep, so that how quick the
  // kernel is doesn't decide who runs next.
  void await_rest(ThreadNumber number);

  // Whether any thread has had a turn since this was last asked.
  bool take_activity() { return std::exchange(was_active_, false); }

 private:
  void advance(Thread& thread);
  void prepare_system_call(Thread& thread);
  void follow_into_kernel(Thread& thread, const attach::Stop& entry);
  void run_user_code(Thread& thread, KnownSite* site);
  void change_threads();
  void await_any();
  bool may_be_woken(const Thread& thread) const;
  bool has_no_rival();
  void await_all_woken();
  void await_sleepers();
  void handle_ready_stops();

  const TraceOptions& options_;
  attach::Waiter& waiter_;
  ThreadTable& thread_table_;
  Scheduler& scheduler_;
  SiteSweeper& sweeper_;
  Engines& engines_;
  Arrivals& arrivals_;
  MemoryImager& imager_;
  Placer& placer_;
  Dispatcher& dispatcher_;
  bool was_active_ = false;
  uint64_t since_poll_ = 0;
  uint64_t unrivalled_ = 0;  // instructions, since the last change of threads
};

}  // namespace ripwalk::tracer
