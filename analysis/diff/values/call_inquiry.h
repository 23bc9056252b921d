// What is learnt of one pair of system calls or folded calls: what differs in them, and why.
#pragma once

#include "analysis/diff/findings.h"
#include "analysis/diff/values/labels.h"

namespace ripwalk::analysis::diff {

class CallInquiry {
 public:
  CallInquiry(const Lanes& lanes, ThreadLabels& labels, const Both<const Call*>& calls)
      : lanes_(lanes), labels_(labels), calls_(calls) {}

  // First, in this order: all that goes in, and what comes out.
  void compare_arguments();
  // Keeps only what the arguments may cause, for a call whose start has been reported.
  void forget_arguments();
  void add_input(Label label) { inputs_ = std::max(inputs_, label); }
  // Memory holds labels that a call hardly depends on, such as that of a nearby canary.
  void add_memory_input(Label label) {
    if (label > label_of(Noise::pointer_guard)) add_input(label);
  }
  void add_difference(Label label, ValuePair values);
  // For a word of argv that this call is the first to read.
  void add_own_input(ValuePair values);
  void add_incoming_data(Label label, ValuePair values);
  void compare_results();
  void note(Findings& findings, uint64_t place, Both<uint64_t> steps);

  // Then, for labelling what it leaves behind.
  Label label() const { return label_; }
  void label_result();
  void apply(const std::vector<Mark>& marks);

  Label inputs() const { return inputs_; }
  bool found_any() const { return seen_.any(); }

 private:
  Label argument_label(Both<uint64_t> values, ArgumentType type);

  Lanes lanes_;
  ThreadLabels& labels_;
  Both<const Call*> calls_;
  Label inputs_ = Label::unseen;  // the highest of all that may steer the call
  Cause seen_;                    // of all that the records show differently
  std::vector<ValuePair> values_;
  std::optional<Source> source_;  // of the values that stem from it, if that isn't the call
  bool has_own_cause_ = false;    // something differs that no label explains
  bool took_other_data_ = false;
  std::optional<Label> result_;  // if the results differ
  Label label_ = Label::unseen;
};

inline bool may_be_pointer(ArgumentType type) {
  return type == ArgumentType::pointer || type == ArgumentType::string ||
         type == ArgumentType::unknown;
}
uint32_t size_of(ArgumentType type);
// Strings are known only as far as they were read.
bool strings_differ(const Argument& a, const Argument& b);

}  // namespace ripwalk::analysis::diff
