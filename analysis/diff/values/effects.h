// What an instruction reads and writes, and its values on both sides for a report.
#pragma once

#include "analysis/diff/pairing/thread_cursor.h"
#include "x86/data_flow.h"

namespace ripwalk::analysis::diff {

struct Effects {
  x86::Semantics semantics;
  x86::DataFlow flow;
  std::string_view mnemonic;
  uint64_t defined_flags = 0;  // of those that it writes
  bool has_computed_extent = false;
  std::optional<Noise> noise;  // that it makes itself, as rdtsc does

  static Effects of(const Site& site);
  const x86::RegisterWrite* output(Register reg) const;
};

// The operands that the steps at the heads read. Taking them is cheap; describing is not.
class OperandValues {
 public:
  void take(const Effects& effects, const Lanes& lanes);
  std::vector<ValuePair> describe(const Site& site, const Lanes& lanes) const;

 private:
  struct Taken {
    const x86::Operand* operand;
    Both<uint64_t> bits;
    Access read;  // A's, for a memory operand
  };

  std::string_view mnemonic_;
  std::array<Taken, 3> values_{};
  size_t count_ = 0;
};

// What differs in the steps at the heads.
std::vector<ValuePair> differing_addresses(const Effects& effects, const Lanes& lanes);
std::vector<ValuePair> differing_values(const Effects& effects, const Lanes& lanes);

// A general register that the site has written, by the name that the site uses.
NamedValue written_register(const Site& site, const RegisterValue& value,
                            const ProcessState& process);

}  // namespace ripwalk::analysis::diff
