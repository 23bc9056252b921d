// Notices when a step has changed the stack, for --stack to draw it.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "analysis/moment/stack_picture.h"
#include "model/step.h"

namespace ripwalk::output {

class StackWatch {
 public:
  void follow(const Step& step, const analysis::ThreadState& before) {
    const Address rsp = before.registers.values.rsp();
    for (const Access& write : step.writes()) {
      if (!write.on_stack) continue;
      changed_ = &before;
      writes_.push_back(write.range());
      if (write.address < rsp) red_zone_used_ = std::max(red_zone_used_, rsp - write.address);
    }
    for (const RegisterValue& value : step.registers()) {
      const bool is_frame_pointer =
          value.reg == Register::rbp &&
          (before.calls.home().contains({value.value.word}) ||
           before.calls.home().contains({before.registers.values[value.reg]}));
      if (value.reg == Register::rsp || is_frame_pointer) changed_ = &before;
      if (value.reg == Register::rsp) red_zone_used_ = 0;
    }
    // A few frames say enough, and those that were there before the trace began say little.
    const Flow flow = step.site->flow;
    const int64_t depth_after = int64_t{step.depth} + (flow == Flow::call) - (flow == Flow::ret);
    frames_ = std::clamp<int64_t>(depth_after + 1, 1, 3);
    has_left_ = depth_after < 0;
  }

  // The function where tracing began has returned.
  bool has_left() const { return has_left_; }
  // Null if nothing has changed since take_writes().
  const analysis::ThreadState* changed_thread() const { return changed_; }
  analysis::StackLimits limits() const {
    return {.frames = frames_, .unnamed_words = 4, .red_zone_bytes = red_zone_used_};
  }
  std::vector<AddressRange> take_writes() {
    changed_ = nullptr;
    return std::exchange(writes_, {});
  }

 private:
  const analysis::ThreadState* changed_ = nullptr;
  std::vector<AddressRange> writes_;
  uint64_t red_zone_used_ = 0;
  size_t frames_ = 1;
  bool has_left_ = false;
};

}  // namespace ripwalk::output
