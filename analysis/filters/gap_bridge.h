// Makes the State that follows a gap in an excerpt. Gaps can be as many as steps, so it says only
// what a reader of the excerpt doesn't know yet.
#pragma once

#include "analysis/machine/machine.h"

namespace ripwalk::analysis {

class GapBridge {
 public:
  // It must see all that the reader gets, its own States too.
  void pass(const Event& event) { reader_.apply(event); }

  // `thread` is as the whole trace has it. Its outermost `lasting_calls` have been open throughout
  // the gap, and it had `calls_before` when that began. `next` is as for Machine::state_of().
  struct Gap {
    size_t calls_before = 0;
    size_t lasting_calls = 0;
    bool has_switched = false;  // to another stack, or may have
  };
  State state_after(Gap gap, const Machine& whole, const ThreadState& thread, const Site* next);

 private:
  // No reader knows more than this one, so none keeps a byte that it has no news of.
  Machine reader_{Follow::all_memory};
};

}  // namespace ripwalk::analysis
