// The events that are read from the live process: states, backtraces, regions and signals.
#pragma once

#include <csignal>

#include "symbols/unwinder.h"
#include "tracer/record/emitter.h"
#include "tracer/thread.h"

namespace ripwalk::tracer {

class Reporter {
 public:
  Reporter(Emitter& emitter, Syntax syntax) : emitter_(emitter), syntax_(syntax) {}

  Backtrace backtrace(const Thread& thread);
  void report_state(const Thread& thread, State::Reason reason, Backtrace frames);
  // Those of the process and the thread that have not been reported yet. Sets the thread's home.
  void report_regions(Thread& thread);
  Signal describe_signal(Thread& thread, const siginfo_t& info) const;

 private:
  void report_mappings(Process& process);

  Emitter& emitter_;
  Syntax syntax_;
  symbols::Unwinder unwinder_;
};

}  // namespace ripwalk::tracer
