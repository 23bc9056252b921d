// One trace from start to end: it takes hold of the program, runs the loop, and leaves.
#pragma once

#include <chrono>

#include "attach/descriptor_limit.h"
#include "attach/launch.h"
#include "attach/own_signals.h"
#include "tracer/control/job_control.h"
#include "tracer/control/parts.h"
#include "tracer/control/signal_relay.h"

namespace ripwalk::tracer {

class Session {
 public:
  enum class Origin : uint8_t { launched, attached };

  Session(const TraceOptions& options, EventSink& sink, Origin origin);
  Session(const Session&) = delete;
  // After an exception, it lets go of whatever is still traced.
  ~Session();

  void launch(const std::string& path, const attach::LaunchOptions& options);
  void attach(pid_t pid, std::optional<pid_t> only);
  TraceResult run();

  // After run(), for a process that was found running; see Departure.
  void stay_for_sleepers(int status);

 private:
  using Clock = std::chrono::steady_clock;

  void meet_threads(std::optional<pid_t> only);
  void rescue_threads();
  bool is_done();
  void keep_time();
  void review_all();
  void pass_on_signals();
  void say_if_all_blocked();
  TraceResult finish();

  Origin origin_;
  Parts parts_;
  ThreadTable stand_ins_;
  SignalRelay relay_;
  JobControl job_control_;
  std::optional<attach::RaisedDescriptorLimit> descriptor_limit_;
  std::optional<attach::OwnSignals> own_signals_;

  pid_t pid_ = 0;
  Clock::time_point started_ = Clock::now();
  bool has_left_ = false;
  bool has_wound_down_ = false;
  bool has_said_blocked_ = false;
  uint32_t idle_ticks_ = 0;
};

}  // namespace ripwalk::tracer
