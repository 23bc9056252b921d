// Folded stacks, the input of flame graph tools: "main;f;g COUNT", counted in steps.
#pragma once

#include <map>
#include <vector>

#include "analysis/profile/call_follower.h"
#include "trace/file/output_file.h"

namespace ripwalk::output {

class FoldedStacksWriter : public analysis::CallFollower {
 public:
  explicit FoldedStacksWriter(trace::OutputFile& file) : file_(file) {}

  void finish() override;

 private:
  // One distinct stack. An open call's mark is the index of its own.
  struct Stack {
    const analysis::ProfiledFunction* innermost = nullptr;
    size_t caller = 0;
    uint64_t steps = 0;
    size_t last_callee = 0;  // saves most look-ups
  };

  void on_enter(analysis::CallingStack& stack) override;
  void on_leave(analysis::CallingStack&) override {}
  void on_steps(analysis::CallingStack& stack, std::span<const Step> steps) override {
    stacks_[stack.calls.back().mark].steps += steps.size();
  }
  void on_block(analysis::CallingStack& stack, const PackedBlock& block) override {
    stacks_[stack.calls.back().mark].steps += block.shape->step_count;
  }

  trace::OutputFile& file_;
  std::vector<Stack> stacks_ = {Stack{}};                // the first is the empty one
  std::map<std::pair<size_t, uint32_t>, size_t> index_;  // by caller and callee id
};

}  // namespace ripwalk::output
