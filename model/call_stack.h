// The calls that a thread is inside, as its instructions imply them. A call ends when rsp passes
// its return slot, which stays right after longjmp, exceptions and tail calls.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/registers.h"
#include "model/site.h"

namespace ripwalk {

struct Activation {
  Address cfa;                 // just above the return slot
  const Site* call = nullptr;  // in the caller; null if the call wasn't seen
  uint64_t caller_rbp = 0;
};

// A variable in one activation of its function.
struct PlacedVariable {
  const Variable* variable = nullptr;
  AddressRange range;

  explicit operator bool() const { return variable != nullptr; }
};

// Where a function's frame is while it stands at `site`.
struct FramePosition {
  const Site* site = nullptr;
  Address cfa;
  Address rsp;
  Address rbp;

  bool is_live(const Variable& variable) const {
    const uint64_t offset = site->rip - site->function->range.start;
    return variable.live_from <= offset && offset < variable.live_to;
  }
  AddressRange range_of(const Variable& variable) const {
    const Address base = variable.base == FrameBase::cfa   ? cfa
                         : variable.base == FrameBase::rbp ? rbp
                                                           : rsp;
    return {base + variable.offset, base + variable.offset + variable.type.size};
  }
  PlacedVariable variable_at(Address address) const;
};

class CallStack {
 public:
  // Rsp can leave the thread's own stack for a signal stack or a coroutine's. Addresses on
  // different stacks say nothing about which call is older.
  void set_home(AddressRange stack) { home_ = stack; }
  void set_signal_stack(AddressRange stack) { signal_stack_ = stack; }
  AddressRange home() const { return home_; }
  AddressRange signal_stack() const { return signal_stack_; }

  // Starts from calls that were made earlier, outermost first.
  void restart(std::vector<Activation> activations, int32_t depth);
  // Puts other calls, outermost first, in place of the innermost `count`.
  void replace_innermost(size_t count, std::span<const Activation> others);
  void set_depth(int32_t depth) { base_depth_ = depth - static_cast<int32_t>(size()); }

  // Follows an instruction that has just run.
  void follow(const Site& site, const Registers& after) {
    if (site.flow < Flow::indirect_jump) return;
    if (site.flow == Flow::call) {
      enter({after.rsp() + word_size(site.architecture), &site, after[Register::rbp]});
    } else {
      if (site.flow == Flow::ret && activations_.empty()) --base_depth_;
      unwind_to(after.rsp());
    }
  }
  void enter(const Activation& activation) {
    unwind_to(activation.cfa);
    activations_.push_back(activation);
  }
  void unwind_to(Address rsp) {
    while (!activations_.empty() && has_left(activations_.back().cfa, rsp)) activations_.pop_back();
  }

  int32_t depth() const { return base_depth_ + static_cast<int32_t>(size()); }
  size_t size() const { return activations_.size(); }
  std::span<const Activation> activations() const { return activations_; }  // outermost first

  // The frame of the innermost function, which stands at `site`.
  FramePosition innermost(const Site& site, const Registers& registers) const {
    return {&site, activations_.empty() ? Address{} : activations_.back().cfa, registers.rsp(),
            Address{registers[Register::rbp]}};
  }
  // The frame of activations()[index], which isn't the innermost.
  FramePosition outer(size_t index) const;
  // Looks in whichever frame holds the address.
  PlacedVariable variable_at(Address address, const Site& site, const Registers& registers) const;

 private:
  bool is_home(Address address) const {
    return home_.contains(address - 1) && !signal_stack_.contains(address - 1);
  }
  bool has_left(Address cfa, Address rsp) const {
    const bool rsp_is_home = is_home(rsp);
    return is_home(cfa) == rsp_is_home ? cfa <= rsp : rsp_is_home;
  }

  std::vector<Activation> activations_;
  int32_t base_depth_ = 0;
  AddressRange home_;
  AddressRange signal_stack_;
};

}  // namespace ripwalk
