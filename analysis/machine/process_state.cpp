#include "analysis/machine/process_state.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/mman.h>

#include <algorithm>

#include "abi/call_traits.h"

namespace ripwalk::analysis {
namespace {

using enum abi::CallTraits::Flag;

bool does(const Call& call, uint32_t any_of) { return abi::traits_of(call.name).has(any_of); }

AddressRange pages_at(uint64_t start, uint64_t size) {
  return range_at({start}, std::max(size, round_up_to_pages(size)));
}

AddressRange mapped_by(const Call& call) {
  if (!call.result || !call.error.empty() || !does(call, maps | remaps)) return {};
  return pages_at(call.result->value, abi::allocated_size(call));
}

AddressRange unmapped_by(const Call& call) {
  if (!call.error.empty() || !does(call, unmaps)) return {};
  return pages_at(argument(call, 0), argument(call, 1));
}

// Such a child writes to its parent's memory, and the parent's events don't show it.
bool shares_memory_with_child(const Call& call) {
  return does(call, lends_memory) || (does(call, takes_clone_flags) &&
                                      (argument(call, 0) & (CLONE_VM | CLONE_THREAD)) == CLONE_VM);
}

}  // namespace

std::vector<AddressRange> unlisted_changes(const Call& call) {
  if (call.unlisted_writes || shares_memory_with_child(call) || does(call, maps_unknown_size))
    return {whole_address_space};
  if (does(call, discards)) return {pages_at(argument(call, 0), argument(call, 1))};
  std::vector<AddressRange> ranges;
  for (const AddressRange range : {unmapped_by(call), mapped_by(call)})
    if (!range.empty()) ranges.push_back(range);
  return ranges;
}

const Module* ProcessState::module_at(Address address) const {
  const auto found = std::ranges::find_if(
      modules, [&](const Module& module) { return module.range.contains(address); });
  return found == modules.end() ? nullptr : &*found;
}

const Region* ProcessState::region_at(Address address) const {
  const Region* narrowest = nullptr;
  for (const Region& region : regions)
    if (region.range.contains(address) &&
        (!narrowest || region.range.size() < narrowest->range.size()))
      narrowest = &region;
  return narrowest;
}

AddressKind ProcessState::kind_of(Address address) const {
  if (const Module* module = module_at(address)) {
    const bool is_code =
        function_at(address) || (module->code.contains(address) && !global_at(address));
    return is_code ? AddressKind::code : AddressKind::static_data;
  }
  if (const Region* region = region_at(address)) {
    switch (region->kind) {
      case Region::Kind::heap: return AddressKind::heap;
      case Region::Kind::mapping: return AddressKind::mapping;
      default: return AddressKind::stack;
    }
  }
  return mappings.overlaps(range_at(address, 1)) ? AddressKind::mapping : AddressKind::unknown;
}

Frame ProcessState::frame_at(Address rip) const {
  Frame frame{.rip = rip, .via = Via::call};
  if (const Function* function = function_at(rip)) {
    frame.loc = fmt::format("{}+{:#x}", function->name, rip - function->range.start);
  } else if (const Module* module = module_at(rip)) {
    frame.loc = fmt::format("{}+{:#x}", file_name_of(*module), rip.value - module->bias);
  }
  return frame;
}

void ProcessState::apply(const Module& module) {
  std::erase_if(modules, [&](const Module& old) { return old.range.overlaps(module.range); });
  if (module.unmapped)
    memory.forget(module.range);
  else
    modules.push_back(module);
}

void ProcessState::apply(const Region& region) {
  const auto old = std::ranges::find_if(regions, [&](const Region& other) {
    return other.kind == region.kind && other.thread == region.thread &&
           (region.kind != Region::Kind::mapping || other.range.overlaps(region.range));
  });
  if (old == regions.end()) return regions.push_back(region);
  // What brk gives back comes again as zeros.
  if (region.kind == Region::Kind::heap) memory.forget({region.range.end, old->range.end});
  *old = region;
}

void ProcessState::apply(const Call& system_call) {
  for (const AddressRange range : unlisted_changes(system_call)) memory.forget(range);

  const AddressRange unmapped = unmapped_by(system_call);
  const AddressRange mapped = mapped_by(system_call);
  const bool is_shared = does(system_call, maps) ? (argument(system_call, 3) & MAP_SHARED) != 0
                                                 : shared.overlaps(unmapped);
  mappings.remove(unmapped);
  mappings.add(mapped);
  shared.remove(unmapped);
  shared.remove(mapped);
  if (is_shared) shared.add(mapped);
}

}  // namespace ripwalk::analysis
