// Brings a Machine to a chosen moment of a trace.
#pragma once

#include <optional>

#include "analysis/machine/machine.h"

namespace ripwalk::analysis {

class Shortcut;

// Just before a step runs, or the end of the trace.
struct Moment {
  std::optional<uint64_t> step;  // their count means the end too
  // By default the step's thread; at the end, the one that crashed or else ran last.
  std::optional<ThreadNumber> thread;
  std::string line;  // "file:line", in place of a step: the last time that it begins
};

struct Position {
  uint64_t step = 0;
  bool at_end = false;
  ThreadState* thread = nullptr;
  const Site* next = nullptr;   // null unless the step is this thread's
  Frame frame;                  // the innermost
  std::optional<Signal> crash;  // if it ended this thread
  bool crashed_later = false;   // out of scope
  Site stand_in;                // for `next`, with only a rip, names and a function

  const Site& site() const { return next ? *next : stand_in; }
  // A crash has the unwinder's, which also shows the frames inside a folded call.
  Backtrace backtrace() const {
    return crash && !crash->backtrace.empty() ? crash->backtrace : thread->backtrace(frame);
  }
};

// Sees each event and step before the machine does.
class ReplayObserver {
 public:
  virtual ~ReplayObserver() = default;
  virtual void on_event(const Event& /*event*/) {}
  virtual void on_step(const ThreadState& /*thread*/, const Step& /*step*/, uint64_t /*number*/) {}
};

// Throws an Error that says what would be valid if there is no such step or thread.
Position replay(Shortcut& way, Machine& machine, const Moment& moment,
                ReplayObserver* observer = nullptr);

}  // namespace ripwalk::analysis
