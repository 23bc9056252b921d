// The memory that an event other than Steps gives the values of, or names as written.
#pragma once

#include <vector>

#include "analysis/machine/known_memory.h"
#include "model/event.h"

namespace ripwalk::analysis {

// Calls visit(range) for each part of it.
void for_each_shown_range(const Event& event, const auto& visit) {
  const auto visit_all = [&](const std::vector<MemoryBlock>& blocks) {
    for (const MemoryBlock& block : blocks) visit(block.range());
  };
  if (const auto* state = std::get_if<State>(&event)) {
    visit_all(state->stack);
    if (state->wait) visit(range_at(state->wait->address, state->wait->bytes.size()));
  }
  if (const auto* syscall = std::get_if<Syscall>(&event)) {
    visit_all(syscall->reads);
    visit_all(syscall->writes);
  }
  if (const auto* image = std::get_if<MemoryImage>(&event)) visit(image->range);
  if (const auto* folded = std::get_if<Folded>(&event))
    for (const AddressRange range : folded->writes) visit(range);
}

}  // namespace ripwalk::analysis
