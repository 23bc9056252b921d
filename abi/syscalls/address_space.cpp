#include "abi/syscalls/address_space.h"

#include <sched.h>

#include <algorithm>

#include "abi/argument.h"
#include "abi/call_traits.h"

namespace ripwalk::abi {
namespace {

using enum CallTraits::Flag;

bool does(const Call& call, uint32_t any_of) { return traits_of(call.name).has(any_of); }

AddressRange pages_at(uint64_t start, uint64_t size) {
  return range_at({start}, std::max(size, round_up_to_pages(size)));
}

// Such a child writes to its parent's memory, and the parent's events don't show it.
bool shares_memory_with_child(const Call& call) {
  return does(call, lends_memory) || (does(call, takes_clone_flags) &&
                                      (argument(call, 0) & (CLONE_VM | CLONE_THREAD)) == CLONE_VM);
}

}  // namespace

AddressRange mapped_by(const Call& call) {
  if (!call.result || !call.error.empty() || !does(call, maps | remaps)) return {};
  return pages_at(call.result->value, allocated_size(call));
}

AddressRange unmapped_by(const Call& call) {
  if (!call.error.empty() || !does(call, unmaps)) return {};
  return pages_at(argument(call, 0), argument(call, 1));
}

std::vector<AddressRange> unlisted_changes(const Call& call) {
  if (call.unlisted_writes || shares_memory_with_child(call) || does(call, maps_unknown_size))
    return {whole_address_space};
  if (does(call, discards)) return {pages_at(argument(call, 0), argument(call, 1))};
  std::vector<AddressRange> ranges;
  for (const AddressRange range : {unmapped_by(call), mapped_by(call)})
    if (!range.empty()) ranges.push_back(range);
  return ranges;
}

}  // namespace ripwalk::abi
