#include "analysis/machine/image.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace ripwalk::analysis {
namespace {

template <typename T>
const T* last_starting_by(const std::map<Address, const T*>& map, Address address) {
  const auto after = map.upper_bound(address);
  return after == map.begin() ? nullptr : std::prev(after)->second;
}

// "main+0x9" for "main+0x4" and 5.
std::string loc_after(const std::string& loc, uint64_t bytes) {
  const std::string_view function = function_of(loc);
  if (function.size() == loc.size()) return loc;
  const uint64_t offset = std::strtoull(loc.c_str() + function.size() + 1, nullptr, 16);
  return fmt::format("{}+{:#x}", function, offset + bytes);
}

}  // namespace

void Image::add(const Function& function) {
  functions_[function.range.start] = &function;
  for (auto entry = stand_ins_.lower_bound({function.range.start + 1, ""});
       entry != stand_ins_.end() && function.range.contains(entry->second.site.rip); ++entry)
    entry->second.site.function = &function;
}

const Function* Image::function_at(Address address) const {
  const Function* function = last_starting_by(functions_, address);
  return function && function->range.contains(address) ? function : nullptr;
}

const Global* Image::global_at(Address address) const {
  const Global* global = last_starting_by(globals_, address);
  return global && address - global->address < std::max<uint64_t>(global->type.size, 1) ? global
                                                                                        : nullptr;
}

const Global* Image::global_named(std::string_view name, AddressRange preferred) const {
  const auto rank = [&](const Global& global) {
    return 2 * preferred.contains(global.address) + (global.name == name);
  };
  const std::string last_part = "::" + std::string(name);
  const Global* best = nullptr;
  for (const auto& [address, global] : globals_)
    if ((global->name == name || global->name.ends_with(last_part)) &&
        (!best || rank(*global) > rank(*best)))
      best = global;
  return best;
}

const Site& Image::stand_in(const Frame& caller) {
  const auto [entry, added] = stand_ins_.try_emplace({caller.rip, caller.loc});
  auto& [site, frame] = entry->second;
  if (added) {
    frame = caller;
    site.flow = Flow::call;
    // The last byte of the call is in the caller even if the call is its last instruction.
    site.rip = caller.rip - 1;
    site.bytes.size = 1;
    site.function = function_at(site.rip);
    site.loc = caller.loc;
    site.src = caller.src;
  }
  return site;
}

bool Image::is_stand_in(const Site& site) const {
  return site.assembly.empty() && stand_ins_.contains({site.next_rip(), site.loc});
}

Frame Image::caller_frame(const Site& call) const {
  if (is_stand_in(call)) return stand_ins_.at({call.next_rip(), call.loc}).frame;
  Frame frame = frame_at(call);
  frame.rip = call.next_rip();
  frame.loc = loc_after(call.loc, call.bytes.size);
  return frame;
}

Frame frame_at(const Site& site) {
  Frame frame{.rip = site.rip, .loc = site.loc, .src = site.src, .via = Via::call};
  if (!site.inlined.empty()) frame.inlined.push_back({.function = site.inlined});
  return frame;
}

}  // namespace ripwalk::analysis
