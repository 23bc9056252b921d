// Compares the addresses and values of two steps at the same point, and passes labels from their
// inputs to their outputs.
#pragma once

#include "analysis/diff/findings.h"
#include "analysis/diff/paths/instruction_keys.h"
#include "analysis/diff/values/effects.h"
#include "analysis/diff/values/labels.h"

namespace ripwalk::analysis::diff {

class StepComparer {
 public:
  StepComparer(const Lanes& lanes, ThreadLabels& labels, Findings& findings,
               SiteTable<Effects>& effects)
      : lanes_(lanes), labels_(labels), findings_(findings), effects_(effects) {}

  // Takes the steps at the heads, unless they are system calls.
  void compare(InstructionKey point);

  // Why A's instruction at `site`, which has just run or is about to, may go another way in B.
  Label cause_at(const Site& site);
  // Adds the last instruction whose flags differed, and its operands.
  void describe_comparison(Difference& difference) const;

 private:
  struct Pair {
    InstructionKey point;
    const Step& a;
    const Step& b;
    const Effects& effects;
  };
  // Why the inputs of a pair differ, apart from its registers.
  struct Inputs {
    const x86::Transfers& transfers;
    Cause memory;
    Cause steering;  // it reaches every output
  };

  const Effects& effects_of(const Site& site) { return effects_.get(site, Effects::of); }
  void compare_closely(const Pair& pair);
  Cause cause_in(std::span<const x86::RegisterPart> inputs);
  Cause cause_in(const x86::Port& port);
  Cause steering_cause(const Effects& effects);
  Cause cause_of(const x86::Transfer& transfer, const Inputs& inputs);
  Cause register_cause(const Effects& effects);
  std::optional<Label> compare_addresses(const Pair& pair, Cause& seen);
  Cause read_cause(const Pair& pair, std::optional<Label> elsewhere);
  std::optional<Label> register_output(const Pair& pair, size_t index, const Inputs& inputs);
  std::optional<Label> memory_output(const Pair& pair, size_t index, const Inputs& inputs);
  Label word_output(Both<uint64_t> values, const Cause& cause);
  void label_register(const Pair& pair, size_t index, const x86::Transfers& transfers,
                      std::optional<Label> label);
  Label note(const Pair& pair, Level kind, Label cause);
  Source source_of(const Pair& pair);

  Lanes lanes_;
  ThreadLabels& labels_;
  Findings& findings_;
  SiteTable<Effects>& effects_;

  uint64_t last_read_step_ = ~uint64_t{0};
  Label last_read_ = Label::unseen;
  const Site* comparison_ = nullptr;
  uint64_t comparison_step_ = 0;
  OperandValues compared_;
  std::vector<std::optional<Label>> outputs_;  // of the step at hand: registers, then writes
};

}  // namespace ripwalk::analysis::diff
