// Which of an instruction's results are made from which of its inputs.
#pragma once

#include <bit>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/moment/place.h"

namespace ripwalk::analysis {

// Where a value enters or leaves an instruction.
struct Port {
  enum class Kind : uint8_t { reg, memory };  // memory: all that the step reads, or writes

  Kind kind = Kind::memory;
  Register reg = Register::rax;
  uint64_t mask = 0;  // a bit for each byte; for rflags, the flags' own bits
  std::string_view name;

  static Port of(const x86::RegisterPart& part) {
    return {Kind::reg, part.reg, mask_of(part), part.name};
  }
  static Port of_flags(uint64_t flags) { return {Kind::reg, Register::rflags, flags, "flags"}; }
  bool is_flags() const { return kind == Kind::reg && reg == Register::rflags; }
};

struct Transfer {
  enum class Kind : uint8_t {
    copy,         // byte for byte from its one source; bytes past the source's end are zero
    signed_copy,  // the same, but those bytes repeat the sign
    computation,
    constant,
    stack_address,
    system_call,
    processor,  // rdtsc, cpuid, rdrand
  };

  Kind kind = Kind::computation;
  Port to;
  std::vector<Port> from;
  bool may_keep = false;  // `to` may be left as it was
};

class DataFlow {
 public:
  explicit DataFlow(const Site& site);

  // A few instructions have a second set of transfers: a cmov that doesn't move, a `rep` that runs
  // no iteration, and those that take rbp while it is the frame pointer.
  bool takes_variant(const ThreadState& before, const Step& step) const {
    return test_ != Test::none && passes_test(before, step);
  }
  const std::vector<Transfer>& transfers(bool variant) const { return variant ? variant_ : usual_; }

  const RegisterSet& outputs() const { return outputs_; }
  // What a branch takes its destination from.
  const Transfer& destination() const { return destination_; }
  // 1 if it pushes on the x87 stack, -1 or -2 if it pops. The `to` of a push is named as after it.
  int x87_pushes() const { return x87_pushes_; }

 private:
  enum class Test : uint8_t { none, condition_fails, no_iteration, rbp_is_frame_pointer };

  bool passes_test(const ThreadState& before, const Step& step) const;

  std::vector<Transfer> usual_;
  std::vector<Transfer> variant_;
  Transfer destination_{.kind = Transfer::Kind::constant};
  RegisterSet outputs_;
  Test test_ = Test::none;
  x86::Condition condition_{};
  int x87_pushes_ = 0;
};

}  // namespace ripwalk::analysis
