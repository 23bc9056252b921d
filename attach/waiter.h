// The one place that waits for traced threads and turns a wait status into a Stop.
#pragma once

#include <deque>
#include <optional>

#include "attach/stop.h"

namespace ripwalk::attach {

// A trap or fault that a thread has raised is always reported before an interrupt or group stop,
// so none is left queued behind a thread that seems to be at rest.
class Waiter {
 public:
  // Other threads' stops are kept for later.
  Stop wait_for(pid_t tid);
  // Nothing if a signal to ripwalk came first.
  std::optional<Stop> wait_for_any();
  std::optional<Stop> poll();
  std::optional<Stop> poll(pid_t tid);
  // Whether any thread, known or not, can still report.
  bool has_tracees() const;
  // After a crash of ripwalk: the stop that the thread is at, even if that was reported before.
  std::optional<Stop> recall(pid_t tid);
  // Keeps a stop that was taken too early.
  void put_back(const Stop& stop) { kept_.push_back(stop); }

 private:
  std::optional<Stop> await(pid_t which);
  std::optional<Stop> take_kept(pid_t tid);

  std::deque<Stop> kept_;
  uint32_t sleeps_left_ = 0;
  uint32_t sleeps_after_miss_ = 0;
};

}  // namespace ripwalk::attach
