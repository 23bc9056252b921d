// Passes a signal on to the program, and reports it.
#pragma once

#include "attach/waiter.h"
#include "tracer/control/system_calls.h"

namespace ripwalk::tracer {

class SignalDelivery {
 public:
  SignalDelivery(attach::Waiter& waiter, Emitter& emitter, Reporter& reporter, ScopeKeeper& scope,
                 MappingTracker& mappings, SystemCalls& system_calls,
                 const Determinism& determinism)
      : waiter_(waiter),
        emitter_(emitter),
        reporter_(reporter),
        scope_(scope),
        mappings_(mappings),
        system_calls_(system_calls),
        determinism_(determinism) {}

  // At the signal's stop: makes it the thread's pending signal, unless it has no effect now.
  void receive(Thread& thread, int signal);
  // No user code runs. Gives the stop that follows: in a handler, in a group stop, or dying.
  // Nothing if the thread is held up, as by a page fault on its stack; finish() must get that stop.
  std::optional<attach::Stop> deliver(Thread& thread);
  void finish(Thread& thread, const attach::Stop& stop);
  // The signals that have reached the program since this was last asked.
  attach::SignalSet take_received() { return std::exchange(received_, 0); }
  // Whether the last fatal signal came to a thread that was being traced or folded.
  bool crashed_in_scope() const { return crashed_in_scope_; }

 private:
  void report_crash(Thread& thread, const siginfo_t& info);
  void enter_handler(Thread& thread, const siginfo_t& info, const user_regs_struct& interrupted);

  attach::Waiter& waiter_;
  Emitter& emitter_;
  Reporter& reporter_;
  ScopeKeeper& scope_;
  MappingTracker& mappings_;
  SystemCalls& system_calls_;
  const Determinism& determinism_;
  attach::SignalSet received_ = 0;
  bool crashed_in_scope_ = false;
};

}  // namespace ripwalk::tracer
