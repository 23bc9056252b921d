#include "model/call_stack.h"

#include <algorithm>
#include <utility>

namespace ripwalk {

namespace {

constexpr uint64_t largest_alloca = 1 << 20;

// The ABI aligns a function's CFA, and so rsp is aligned everywhere else but at a function's start.
bool can_be_a_cfa(Address address) { return address.value % 16 == 0; }

// Go's functions call morestack before they have any frame, and go on in a larger copy of the
// stack.
bool is_asking_for_more(const MachineStack& stack) {
  const std::vector<Activation>& calls = stack.activations;
  return calls.size() >= 2 && calls.back().call &&
         calls.end()[-2].cfa - calls.back().cfa == word_size(calls.back().call->architecture);
}

}  // namespace

PlacedVariable FramePosition::variable_at(Address address) const {
  if (!site || !site->function) return {};
  for (const Variable& variable : site->function->variables) {
    const AddressRange range = range_of(variable);
    if (range.contains(address) && is_live(variable)) return {&variable, range};
  }
  return {};
}

void CallStack::restart(std::vector<Activation> activations, int32_t depth) {
  stack_.activations = std::move(activations);
  has_loaded_rsp_ = is_new_ = false;
  set_depth(depth);
}

void CallStack::forget_other_stacks() {
  suspended_home_.reset();
  suspended_->clear();
}

void CallStack::replace_innermost(size_t count, std::span<const Activation> others) {
  stack_.activations.resize(size() - std::min(count, size()));
  stack_.activations.insert(stack_.activations.end(), others.begin(), others.end());
}

void CallStack::follow_load(Address old_rsp, Address rsp, Address rbp) {
  if (signal_stack_.contains(rsp)) return;
  const bool leaves_handler = signal_stack_.contains(old_rsp);
  const AddressRange own_frame{old_rsp,
                               leaves_handler ? old_rsp : std::max(old_rsp + 1, innermost_cfa())};
  if (own_frame.contains(rsp)) return;
  const size_t interrupted = calls_outside_handlers();
  stack_.left_at = !leaves_handler   ? old_rsp
                   : interrupted > 0 ? activations()[interrupted - 1].cfa
                                     : rsp;
  has_loaded_rsp_ = true;
  may_have_left_ = false;
  if (resume_at(rsp) || holds(rsp)) return;
  // A function that keeps its frame pointer may be making an array, or may come back by `leave`.
  if (own_frame.contains(rbp))
    may_have_left_ = old_rsp - rsp >= largest_alloca;
  else
    switch_to_new(rsp);
}

Flow CallStack::follow_far_jump(Flow flow, Address rsp, uint64_t word) {
  // Code that ran a call on another stack comes back by `leave`, which doesn't count as a load.
  if (!has_loaded_rsp_ && flow == Flow::ret) resume_at(rsp - word);
  if (has_loaded_rsp_) settle(rsp, rsp + word);
  if (is_new_) {
    if (can_be_a_cfa(rsp + word)) enter({rsp + word});
    return Flow::indirect_jump;
  }
  if (flow != Flow::ret || size() > 0) return unwind_to(rsp) ? flow : Flow::indirect_jump;
  --stack_.base_depth;
  return flow;
}

// A coroutine's stack may be an array in an outer frame. A longjmp there would land near the CFA of
// the call that it ends, and not at the start of a function.
void CallStack::settle(Address rsp, Address cfa) {
  has_loaded_rsp_ = false;
  if (std::exchange(may_have_left_, false) && !holds(rsp)) return switch_to_new(rsp);
  const auto calls = activations();
  const auto ended = std::ranges::partition_point(
      calls, [&](const Activation& call) { return !has_left(call.cfa, cfa); });
  if (ended != calls.end() && nesting_of(ended->cfa) == nesting_of(rsp) &&
      rsp > ended->cfa + MachineStack::slack && can_be_a_cfa(cfa))
    switch_to_new(rsp);
}

void CallStack::land_at(Address rip, Address rsp) {
  is_new_ = false;
  std::optional<MachineStack> grown = suspended_->take_at(std::exchange(growing_stack_, {}));
  if (!grown) return;
  if (!is_asking_for_more(*grown) || grown->activations.back().call->next_rip() != rip)
    return suspended_->add(std::move(*grown));
  const uint64_t distance = rsp - grown->activations.back().cfa;
  grown->activations.pop_back();
  for (Activation& call : grown->activations)
    call = {call.cfa + distance, call.call, call.caller_rbp + distance};
  stack_ = std::move(*grown);
}

bool CallStack::is_home_stack() const {
  const Address top = size() > 0 ? activations().front().cfa - 1 : stack_.left_at;
  return is_at_home() && (home_.empty() || home_.contains(top));
}

bool CallStack::holds(Address rsp) const {
  return stack_.used().contains(rsp) || (is_home_stack() && (home_.empty() || home_.contains(rsp)));
}

size_t CallStack::calls_outside_handlers() const {
  size_t count = size();
  while (count > 0 && signal_stack_.contains(activations()[count - 1].cfa - 1)) --count;
  return count;
}

bool CallStack::resume_at(Address rsp) {
  std::optional<MachineStack> resumed = suspended_->take_at(rsp);
  const bool goes_home =
      !resumed && suspended_home_ && home_.contains(rsp) && !stack_.used().contains(rsp);
  if (goes_home) resumed = std::move(suspended_home_);
  if (!resumed) return false;
  switch_to(std::move(*resumed));
  if (goes_home) suspended_home_.reset();
  return true;
}

void CallStack::switch_to(MachineStack next) {
  stack_.activations.resize(calls_outside_handlers());
  if (is_asking_for_more(stack_)) growing_stack_ = stack_.left_at;
  if (is_home_stack() && !home_.empty())
    suspended_home_ = std::move(stack_);
  else if (!is_new_)
    suspended_->add(std::move(stack_));
  stack_ = std::move(next);
  is_new_ = false;
}

void CallStack::switch_to_new(Address rsp) {
  switch_to({.number = suspended_->new_number(), .left_at = rsp});
  is_new_ = true;
}

std::vector<const Site*> CallStack::held_sites() const {
  std::vector<const Site*> sites;
  const auto add = [&](const MachineStack& stack) {
    for (const Activation& activation : stack.activations) sites.push_back(activation.call);
  };
  add(stack_);
  if (suspended_home_) add(*suspended_home_);
  for (const auto& [address, stack] : suspended_->all()) add(stack);
  return sites;
}

FramePosition CallStack::outer(size_t index) const {
  const Activation& callee = stack_.activations[index + 1];
  return {callee.call, stack_.activations[index].cfa, callee.cfa, Address{callee.caller_rbp}};
}

PlacedVariable CallStack::variable_at(Address address, const FramePosition& innermost) const {
  // The innermost function comes first, since its stack arguments lie in its caller's frame.
  if (const PlacedVariable own = innermost.variable_at(address)) return own;
  // CFAs fall from the outermost call inwards.
  size_t above = 0;
  for (size_t below = size(); above < below;) {
    const size_t middle = (above + below) / 2;
    if (stack_.activations[middle].cfa > address)
      above = middle + 1;
    else
      below = middle;
  }
  return above == 0 || above == size() ? PlacedVariable{} : outer(above - 1).variable_at(address);
}

}  // namespace ripwalk
