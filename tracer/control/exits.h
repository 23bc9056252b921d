// The ends of threads and processes, and of the trace of a process that is let go early.
#pragma once

#include "attach/launch.h"
#include "tracer/control/system_calls.h"
#include "tracer/control/thread_table.h"
#include "tracer/options.h"

namespace ripwalk::tracer {

class Exits {
 public:
  Exits(const TraceOptions& options, const attach::Launched& launched, ThreadTable& thread_table,
        Emitter& emitter, ScopeKeeper& scope, SystemCalls& system_calls)
      : options_(options),
        launched_(launched),
        thread_table_(thread_table),
        emitter_(emitter),
        scope_(scope),
        system_calls_(system_calls) {}

  void follow_death(Thread& thread, const attach::Stop& stop);
  // A stop of no known thread may be the end of a launched program that has been released.
  void follow_stranger(const attach::Stop& stop);
  // Ends the trace of a process that is about to trace itself.
  void begin_release(Process& process);
  // It has been detached.
  void forget(Thread& thread);

  // How the first process ended.
  const std::optional<attach::Stop>& outcome() const { return outcome_; }
  bool awaits_released() const { return has_released_launched_ && !outcome_; }
  bool has_released_in_scope() const { return has_released_in_scope_; }

 private:
  const TraceOptions& options_;
  const attach::Launched& launched_;
  ThreadTable& thread_table_;
  Emitter& emitter_;
  ScopeKeeper& scope_;
  SystemCalls& system_calls_;
  std::optional<attach::Stop> outcome_;
  bool has_released_launched_ = false;
  bool has_released_in_scope_ = false;
};

ExitStatus exit_status_of(const attach::Stop& death);

}  // namespace ripwalk::tracer
