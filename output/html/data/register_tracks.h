// A thread's registers over time, as the page shows them.
#pragma once

#include <array>

#include "analysis/machine/thread_state.h"
#include "output/html/data/links.h"
#include "output/html/data/track.h"
#include "output/text/remark_plan.h"

namespace ripwalk::output::html {

// In all of these the thread has followed the event, and `from` is the next moment.
class RegisterTracks {
 public:
  RegisterTracks(Pool& pool, Links& links) : pool_(pool), links_(links) {}

  void follow(StepIndex from, const analysis::ThreadState& thread, const Step& step,
              const RemarkPlan& plan);
  void follow(StepIndex from, const analysis::ThreadState& thread, const Folded& folded);
  void follow(StepIndex from, const analysis::ThreadState& thread, const State& state);

  // The general registers, the flags, and those others that a step has written.
  void write(trace::JsonText& json) const;

 private:
  struct Change {
    Register reg;
    const RemarkPlan* plan = nullptr;    // null unless a step made it
    std::optional<State::Reason> given;  // a State made it, so no step is its writer
  };

  bool is_shown(Register reg, const analysis::ThreadState& thread) const;
  void add(StepIndex from, const analysis::ThreadState& thread, const Change& change);
  void write_flags(trace::JsonText& json, uint64_t rflags, const Change& change) const;

  Pool& pool_;
  Links& links_;
  std::array<Track, register_count> tracks_;
  Track word_size_;  // an exec can change it
  uint32_t undefined_flags_ = 0;
  uint32_t vector_size_ = 16;
};

}  // namespace ripwalk::output::html
