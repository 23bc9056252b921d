// Compares two folded calls from outside: by their arguments, their results and the bytes that they
// pass to and from the kernel. It labels what they leave behind.
#pragma once

#include "analysis/diff/values/call_inquiry.h"

namespace ripwalk::analysis::diff {

class FoldedCallComparer {
 public:
  FoldedCallComparer(const Lanes& lanes, ThreadLabels& labels, Findings& findings)
      : lanes_(lanes), labels_(labels), findings_(findings) {}

  // The heads are stretches of the same call. `place` stands for where it is made.
  void compare(uint64_t place);
  // What may have steered the last call so far.
  Label last_cause() const { return last_cause_; }

 private:
  void add_callback_results(CallInquiry& inquiry, const Folded& folded);
  void add_hidden_inputs(CallInquiry& inquiry, const Folded& folded);
  void compare_traffic(CallInquiry& inquiry);
  bool may_hold_unknown_result(Register reg, const Folded& folded) const;
  void label_registers(Label cause, const Both<const Folded*>& folded);
  std::optional<Copy> common_copy(const Both<const Folded*>& folded);
  void label_writes(CallInquiry& inquiry, const Both<const Folded*>& folded);

  Lanes lanes_;
  ThreadLabels& labels_;
  Findings& findings_;
  Label last_cause_ = Label::unseen;
  Label callback_results_ = Label::unseen;  // of the call that is under way
  size_t awaited_callbacks_ = 0;
};

}  // namespace ripwalk::analysis::diff
