// The calls of a trace, for the page's timeline and call stack.
#pragma once

#include <vector>

#include "analysis/profile/call_follower.h"
#include "output/html/data/track.h"

namespace ripwalk::output::html {

class CallTree final : public analysis::CallFollower {
 public:
  explicit CallTree(Pool& pool) : pool_(pool) {}

  void finish() override;
  // The members `calls` and `call` of the Steps in page/data.js.
  void write(trace::JsonText& json) const;

 private:
  struct Node {
    uint32_t callee = 0;
    int64_t parent = -1;
    ThreadNumber thread{};
    StepIndex start = 0;
    StepIndex end = 0;  // after its last step; a folded call without callbacks ends as it starts
  };

  void on_enter(analysis::CallingStack& stack) override;
  void on_leave(analysis::CallingStack& stack) override;
  void on_steps(analysis::CallingStack& stack, std::span<const Step> steps) override;
  StepIndex now() const { return static_cast<StepIndex>(call_of_step_.size()); }

  Pool& pool_;
  std::vector<Node> nodes_;
  std::vector<Ref> names_;  // by callee
  std::vector<uint32_t> call_of_step_;
};

}  // namespace ripwalk::output::html
