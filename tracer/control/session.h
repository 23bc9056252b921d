// One trace from start to end: it owns the tracer's parts, and runs the loop that drives them.
#pragma once

#include <chrono>

#include "attach/launch.h"
#include "attach/own_signals.h"
#include "tracer/control/signal_relay.h"
#include "tracer/control/turns.h"
#include "tracer/engines.h"

namespace ripwalk::tracer {

class Session {
 public:
  enum class Origin : uint8_t { launched, attached };

  Session(const TraceOptions& options, EventSink& sink, Origin origin);
  Session(const Session&) = delete;
  // Leaves whatever is still traced.
  ~Session();

  void launch(const std::string& path, const attach::LaunchOptions& options);
  void attach(pid_t pid, std::optional<pid_t> only);
  TraceResult run();

 private:
  using Clock = std::chrono::steady_clock;

  bool is_done();
  void keep_time();
  void review_all();
  void pass_on_signals();
  void say_if_all_blocked();
  void leave();
  TraceResult finish();

  const TraceOptions& options_;
  Origin origin_;
  attach::Waiter waiter_;
  SharedCore core_;
  symbols::Library library_;
  NameSearch names_;
  Roster roster_;
  Scheduler scheduler_;
  Emitter emitter_;
  Namer namer_;
  Reporter reporter_;
  MappingTracker mappings_;
  ScopeKeeper scope_;
  Recorder recorder_;
  Determinism determinism_;
  SystemCalls system_calls_;
  SignalDelivery signals_;
  Lifecycle lifecycle_;
  Engines engines_;
  Dispatcher dispatcher_;
  Turns turns_;
  SignalRelay relay_;
  std::optional<attach::OwnSignals> own_signals_;

  pid_t pid_ = 0;
  Clock::time_point started_ = Clock::now();
  bool has_wound_down_ = false;
  bool has_said_blocked_ = false;
  uint32_t idle_ticks_ = 0;
};

}  // namespace ripwalk::tracer
