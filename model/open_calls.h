// What one consumer keeps for each open call. The CallStack says at which level a thread is, and
// this tells the consumer which of its calls have ended by then.
#pragma once

#include <map>
#include <vector>

#include "model/machine_stack.h"

namespace ripwalk {

// A T has the `depth` of its call.
template <typename T>
class OpenCalls {
 public:
  using Calls = std::vector<T>;  // of one stack, outermost first

  // Ends the calls that are deeper than `level` on its stack, innermost first, and gives the rest.
  template <typename OnExit>
  Calls& return_to(CallLevel level, const OnExit& on_exit) {
    if (level.stack != running_) [[unlikely]]
      switch_to(level.stack);
    for (; !calls_.empty() && calls_.back().depth > level.depth; calls_.pop_back()) on_exit(calls_);
    return calls_;
  }
  Calls& return_to(CallLevel level) {
    return return_to(level, [](const Calls&) {});
  }
  template <typename OnExit>
  void end_all(const OnExit& on_exit) {
    return_to({running_, INT32_MIN}, on_exit);
    while (!suspended_.empty()) return_to({suspended_.begin()->first, INT32_MIN}, on_exit);
  }

  bool empty() const { return calls_.empty() && suspended_.empty(); }
  // The stack that was last asked about, and its calls.
  StackNumber stack() const { return running_; }
  Calls& running() { return calls_; }

 private:
  void switch_to(StackNumber stack) {
    if (!calls_.empty()) suspended_[running_].swap(calls_);
    if (auto resumed = suspended_.extract(stack)) calls_ = std::move(resumed.mapped());
    running_ = stack;
  }

  StackNumber running_{};
  Calls calls_;
  std::map<StackNumber, Calls> suspended_;
};

}  // namespace ripwalk
