// Compares two system calls or folded calls by their arguments, results and the bytes that they
// pass in and out, and labels what they leave behind.
#pragma once

#include "analysis/diff/findings.h"
#include "analysis/diff/values/labels.h"

namespace ripwalk::analysis::diff {

class CallComparer {
 public:
  CallComparer(const Lanes& lanes, ThreadLabels& labels, Findings& findings)
      : lanes_(lanes), labels_(labels), findings_(findings) {}

  // Each takes the heads, which make the same call. `place` stands for where they do.
  void compare_system_calls(uint64_t place);
  void compare_folded_calls(uint64_t place);
  // What may have steered the last folded call so far.
  Label last_cause() const { return last_cause_; }

 private:
  // What is learnt of one pair of calls.
  struct Inquiry {
    Both<const Call*> calls;
    Label inputs = Label::unseen;   // the highest of all that may steer it
    Cause seen;                     // of all that the records show differently
    bool has_odd_argument = false;  // one differs by more than where its object lies
    bool has_own_cause = false;     // something differs that no label explains
    bool makes_value = false;       // a difference comes out of it
    std::vector<NamedValues> values;
    Label label = Label::unseen;  // once it has been noted
  };

  void compare_arguments(Inquiry& inquiry);
  Label argument_label(Both<uint64_t> values, ArgumentType type);
  void look_at_memory(Inquiry& inquiry, const Folded& folded);
  void compare_traffic(Inquiry& inquiry);
  std::vector<Mark> compare_filled_buffers(Inquiry& inquiry, const Both<const Step*>& steps);
  std::optional<Label> compare_results(Inquiry& inquiry);
  void add_seen(Inquiry& inquiry, Label label, std::string name, const auto& make_texts);
  void note(Inquiry& inquiry, uint64_t place);
  void label_result(const Inquiry& inquiry, std::optional<Label> result);
  void label_registers(const Inquiry& inquiry, const Both<const Folded*>& folded);
  void label_writes(const Inquiry& inquiry, const Both<const Folded*>& folded);
  void apply(const std::vector<Mark>& marks, const Inquiry& inquiry);

  Lanes lanes_;
  ThreadLabels& labels_;
  Findings& findings_;
  Label last_cause_ = Label::unseen;
  Label callback_results_ = Label::unseen;  // of the folded call that is under way
};

uint32_t size_of(ArgumentType type);
// Strings are known only as far as they were read.
bool strings_differ(const Argument& a, const Argument& b);

}  // namespace ripwalk::analysis::diff
