#include "analysis/machine/process_state.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>

#include "abi/call_traits.h"
#include "abi/syscalls/address_space.h"

namespace ripwalk::analysis {

const Module* ProcessState::executable() const {
  const auto found = std::ranges::find(modules, program, &Module::path);
  return found == modules.end() ? nullptr : &*found;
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
  files.apply(system_call);
  for (const AddressRange range : abi::unlisted_changes(system_call)) memory.forget(range);

  const AddressRange unmapped = abi::unmapped_by(system_call);
  const AddressRange mapped = abi::mapped_by(system_call);
  const bool is_shared = abi::traits_of(system_call.name).has(abi::CallTraits::maps)
                             ? (argument(system_call, 3) & MAP_SHARED) != 0
                             : shared.overlaps(unmapped);
  mappings.remove(unmapped);
  mappings.add(mapped);
  shared.remove(unmapped);
  shared.remove(mapped);
  if (is_shared) shared.add(mapped);
}

}  // namespace ripwalk::analysis
