// The part of an instruction's data flow that `why` follows. It stops at the stack pointer, whose
// history is every call and push so far and explains no address.
#pragma once

#include "analysis/machine/thread_state.h"
#include "analysis/moment/place.h"
#include "x86/data_flow.h"

namespace ripwalk::analysis {

using x86::Port;
using x86::Transfer;

class FollowedFlow : public x86::DataFlow {
 public:
  static FollowedFlow of(const Site& site);

  // An instruction that reads rbp has a second variant, for when rbp is the frame pointer.
  uint32_t variant_of(const ThreadState& before, const Step& step) const {
    return variants.size() == 1 ? 0 : choose_variant(before, step);
  }
  const RegisterSet& outputs() const { return outputs_; }

  // A register is pushed and popped, or the loader keeps it while it binds a function.
  enum class Keeping : uint8_t { none, saves, restores, by_loader };
  Keeping keeping = Keeping::none;

 private:
  using DataFlow::DataFlow;

  uint32_t choose_variant(const ThreadState& before, const Step& step) const;

  RegisterSet outputs_;
};

}  // namespace ripwalk::analysis
