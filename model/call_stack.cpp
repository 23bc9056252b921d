#include "model/call_stack.h"

#include <algorithm>

namespace ripwalk {

PlacedVariable FramePosition::variable_at(Address address) const {
  if (!site || !site->function) return {};
  for (const Variable& variable : site->function->variables) {
    const AddressRange range = range_of(variable);
    if (range.contains(address) && is_live(variable)) return {&variable, range};
  }
  return {};
}

void CallStack::restart(std::vector<Activation> activations, int32_t depth) {
  activations_ = std::move(activations);
  set_depth(depth);
}

void CallStack::replace_innermost(size_t count, std::span<const Activation> others) {
  activations_.resize(size() - std::min(count, size()));
  activations_.insert(activations_.end(), others.begin(), others.end());
}

FramePosition CallStack::outer(size_t index) const {
  const Activation& callee = activations_[index + 1];
  return {callee.call, activations_[index].cfa, callee.cfa, Address{callee.caller_rbp}};
}

PlacedVariable CallStack::variable_at(Address address, const Site& site,
                                      const Registers& registers) const {
  // The innermost function comes first, since its stack arguments lie in its caller's frame.
  if (const PlacedVariable own = innermost(site, registers).variable_at(address)) return own;
  // CFAs fall from the outermost call inwards.
  size_t above = 0;
  for (size_t below = size(); above < below;) {
    const size_t middle = (above + below) / 2;
    if (activations_[middle].cfa > address)
      above = middle + 1;
    else
      below = middle;
  }
  return above == 0 || above == size() ? PlacedVariable{} : outer(above - 1).variable_at(address);
}

}  // namespace ripwalk
