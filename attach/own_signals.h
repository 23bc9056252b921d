// The signals that ripwalk itself gets while it holds a process. Each cuts a wait short.
#pragma once

#include <atomic>
#include <chrono>
#include <csignal>
#include <functional>
#include <utility>
#include <vector>

#include "attach/signal_set.h"

namespace ripwalk::attach {

// One exists at a time. It puts the old handlers back, so that the next launch inherits none.
class OwnSignals {
 public:
  static constexpr std::chrono::milliseconds tick_period{20};
  static constexpr int crash_status = 2;

  // For a launched program, signals are meant for it. Otherwise they ask ripwalk to leave, and if
  // ripwalk crashes, `on_crash` is the last thing that it does, on the thread that called this. It
  // is started once more if it crashes too.
  explicit OwnSignals(std::function<void()> on_crash = nullptr);
  OwnSignals(const OwnSignals&) = delete;
  ~OwnSignals();

  static bool take_tick();
  // Those that were sent to ripwalk, rather than by the terminal to its whole process group.
  static SignalSet take_sent();
  // A sender whose signals are for its parent, and not to be passed back to it.
  static void disregard(pid_t sender);
  static const std::atomic<bool>& leave_request();
  // A signal has come that usually ends a command, though a launched program may outlive it. This
  // holds before and after the object's life too, and any thread may ask.
  static bool was_told_to_end();

  // Under a launched program, Ctrl-Z doesn't stop ripwalk at once, since the program's handler has
  // to run first. These say whether SIGTSTP has come since ripwalk was last continued, and whether
  // that was a moment ago.
  static bool was_asked_to_stop();
  static bool was_just_asked_to_stop();
  // Stops ripwalk with this signal, and returns when it has been continued.
  static void stop(int signal);

 private:
  void replace(int signal, const struct sigaction& action);
  void handle(int signal, void (*handler)(int, siginfo_t*, void*), int flags = 0);

  std::vector<std::pair<int, struct sigaction>> replaced_;
  sigset_t old_mask_{};
  std::vector<char> crash_stack_;
};

}  // namespace ripwalk::attach
