// The one follower of calls, for the tracer and for every reader of a trace. A call ends when rsp
// passes its return slot, which stays right after longjmp, exceptions and tail calls. When rsp
// moves to another machine stack, the calls on the old one wait until a thread comes back to it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/machine_stack.h"
#include "model/registers.h"
#include "model/site.h"

namespace ripwalk {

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
  CallStack() = default;
  explicit CallStack(SuspendedStacks& of_process)
      : suspended_(&of_process), stack_{of_process.new_number()} {}
  // For a forked child, whose process has a copy of its parent's stacks.
  void move_to_process(SuspendedStacks& of_process) { suspended_ = &of_process; }

  // The memory of the thread's own stack, and that of sigaltstack.
  void set_home(AddressRange stack) { home_ = stack; }
  void set_signal_stack(AddressRange stack) { signal_stack_ = stack; }
  AddressRange home() const { return home_; }
  AddressRange signal_stack() const { return signal_stack_; }
  // False on a coroutine's stack, even one that is an array in a frame of the thread's own.
  bool is_at_home() const { return !suspended_home_; }

  // Starts from calls that were made earlier, outermost first.
  void restart(std::vector<Activation> activations, int32_t depth);
  // For when the program has run unseen.
  void forget_other_stacks();
  // Puts other calls, outermost first, in place of the innermost `count`.
  void replace_innermost(size_t count, std::span<const Activation> others);
  void set_depth(int32_t depth) { stack_.base_depth = depth - static_cast<int32_t>(size()); }

  // Follows an instruction that has just run, and says what it did. A `ret` that ends no call, as
  // in a retpoline, is an indirect jump.
  Flow follow(const Site& site, const Registers& after) {
    if (site.flow < Flow::indirect_jump) return site.flow;
    if (site.flow != Flow::call)
      return follow_jump(site.flow, after.rsp(), word_size(site.architecture));
    const Address cfa = after.rsp() + word_size(site.architecture);
    if (has_loaded_rsp_) [[unlikely]]
      settle(after.rsp(), cfa);
    is_new_ = false;
    enter({cfa, &site, after[Register::rbp]});
    return Flow::call;
  }
  Flow follow_jump(Flow flow, Address rsp, uint64_t word) {
    if (has_loaded_rsp_ || size() == 0) [[unlikely]]
      return follow_far_jump(flow, rsp, word);
    return unwind_to(rsp) ? flow : Flow::indirect_jump;
  }
  // Whether a `ret` that leaves rsp here would end a call.
  bool returns_at(Address rsp) const {
    return size() == 0 ? !is_new_ : has_left(innermost_cfa(), rsp);
  }
  // Follows a Site::loads_rsp, or folded code that may have switched stacks.
  void follow_load(Address old_rsp, Address rsp, Address rbp);
  // After a jump to a stack that was never seen, land_at() must be told where the thread goes on.
  bool is_landing() const { return is_new_ && !has_loaded_rsp_; }
  void land_at(Address rip, Address rsp);

  void enter(const Activation& activation) {
    has_loaded_rsp_ = false;
    unwind_to(activation.cfa);
    stack_.activations.push_back(activation);
  }
  // True if any call ended.
  bool unwind_to(Address rsp) {
    const size_t open = size();
    while (size() > 0 && has_left(stack_.activations.back().cfa, rsp))
      stack_.activations.pop_back();
    return size() < open;
  }

  // These tell of the stack that the thread is running on. A signal handler's calls count as part
  // of the stack that it interrupted.
  StackNumber stack() const { return stack_.number; }
  int32_t depth() const { return stack_.base_depth + static_cast<int32_t>(size()); }
  CallLevel level() const { return {stack(), depth()}; }
  size_t size() const { return stack_.activations.size(); }
  std::span<const Activation> activations() const { return stack_.activations; }
  // The frame of the innermost function, which stands at `site`.
  FramePosition innermost(const Site& site, const Registers& registers) const {
    return {&site, innermost_cfa(), registers.rsp(), Address{registers[Register::rbp]}};
  }
  Address innermost_cfa() const { return size() == 0 ? Address{} : stack_.activations.back().cfa; }
  // The frame of activations()[index], which isn't the innermost.
  FramePosition outer(size_t index) const;
  // Looks in whichever frame holds the address.
  PlacedVariable variable_at(Address address, const Site& site, const Registers& registers) const {
    return variable_at(address, innermost(site, registers));
  }
  PlacedVariable variable_at(Address address, const FramePosition& innermost) const;

  // The sites of the calls on all stacks that the thread may come back to.
  std::vector<const Site*> held_sites() const;

  // For saving and restoring it.
  void for_each_field(const auto& visit) {
    visit(stack_, suspended_home_, home_, signal_stack_, has_loaded_rsp_, may_have_left_, is_new_,
          growing_stack_);
  }

 private:
  // Signal handlers run within all else. So does any stack that is neither of the two known ones.
  int nesting_of(Address address) const {
    return signal_stack_.contains(address - 1) ? 2 : !home_.contains(address - 1);
  }
  bool has_left(Address cfa, Address rsp) const {
    return nesting_of(cfa) == nesting_of(rsp) ? cfa <= rsp : nesting_of(cfa) > nesting_of(rsp);
  }
  Flow follow_far_jump(Flow flow, Address rsp, uint64_t word);
  void settle(Address rsp, Address cfa);
  bool is_home_stack() const;
  bool holds(Address rsp) const;
  size_t calls_outside_handlers() const;
  bool resume_at(Address rsp);
  void switch_to(MachineStack next);
  void switch_to_new(Address rsp);

  SuspendedStacks* suspended_ = nullptr;
  MachineStack stack_;
  std::optional<MachineStack> suspended_home_;
  AddressRange home_;
  AddressRange signal_stack_;
  bool has_loaded_rsp_ = false;  // since the last call, return or indirect jump
  bool may_have_left_ = false;   // that load was a switch, unless rsp comes back before a branch
  bool is_new_ = false;          // nothing has run on this stack but the code that switched to it
  Address growing_stack_;        // where the last stack was left that may come back elsewhere
};

}  // namespace ripwalk
