// Detaches from the threads that remain when a trace has ended normally.
#pragma once

#include "tracer/control/dispatcher.h"

namespace ripwalk::tracer {

class Departure {
 public:
  Departure(attach::Waiter& waiter, ThreadTable& thread_table, Births& births, Placer& placer,
            Dispatcher& dispatcher)
      : waiter_(waiter),
        thread_table_(thread_table),
        births_(births),
        placer_(placer),
        dispatcher_(dispatcher) {}

  // It gives up on a thread that can't be woken within a few seconds.
  void let_all_go();
  // A launched program's orphan that has yet to reach its first stop would die with ripwalk.
  void release_last_orphans();
  // If a thread that is still held would be harmed by ripwalk's end, this ends the command with
  // `status`, and returns only when that thread has woken and been let go.
  void stay_for_sleepers(int status);

 private:
  bool must_stay() const;

  attach::Waiter& waiter_;
  ThreadTable& thread_table_;
  Births& births_;
  Placer& placer_;
  Dispatcher& dispatcher_;
};

}  // namespace ripwalk::tracer
