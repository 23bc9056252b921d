// The one place that waits for traced threads and turns a wait status into a Stop.
#pragma once

#include <chrono>
#include <deque>
#include <optional>

#include "attach/stop.h"

namespace ripwalk::attach {

// The limit of a wait for a thread that has been interrupted. With the interrupt pending, a fault
// that userfaultfd has to serve spins instead of sleeping, so the thread may never seem asleep.
constexpr std::chrono::milliseconds longest_interrupt{500};

// A trap or fault that a thread has raised is always reported before an interrupt or group stop,
// so none is left queued behind a thread that seems to be at rest.
class Waiter {
 public:
  using Clock = std::chrono::steady_clock;

  // For a thread that is sure to stop without any other's help. Their stops are kept for later.
  Stop wait_for(pid_t tid);
  // Nothing if the thread falls asleep instead, as in a page fault, or takes longer than `limit`.
  // If no signal can wake it, it is left with an interrupt, and so stops as soon as it wakes.
  std::optional<Stop> wait_while_awake(pid_t tid, Clock::duration limit = Clock::duration::max());
  // Nothing if a signal to ripwalk came first.
  std::optional<Stop> wait_for_any();
  std::optional<Stop> poll();
  std::optional<Stop> poll(pid_t tid);
  // Whether any thread, known or not, can still report.
  bool has_tracees() const;
  // After a crash of ripwalk nothing is kept, since that takes the heap. recall() asks the kernel
  // for the stop that a thread is at, even if that was reported before.
  void stop_keeping() { keeps_stops_ = false; }
  std::optional<Stop> recall(pid_t tid);
  // Keeps a stop that was taken too early.
  void put_back(const Stop& stop) {
    if (keeps_stops_) kept_.push_back(stop);
  }

 private:
  std::optional<Stop> await(pid_t which);
  std::optional<Stop> wait_until_tick(pid_t tid);
  std::optional<Stop> take_kept(pid_t tid);

  std::deque<Stop> kept_;
  bool keeps_stops_ = true;
  std::optional<Clock::time_point> latest_sleep_;  // of a thread, if that was a moment ago
  uint32_t sleeps_left_ = 0;
  uint32_t sleeps_after_miss_ = 0;
};

}  // namespace ripwalk::attach
