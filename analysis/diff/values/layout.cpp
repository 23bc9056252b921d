#include "analysis/diff/values/layout.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "x86/bits.h"

namespace ripwalk::analysis::diff {
namespace {

constexpr size_t most_allocations = 200'000;

const Region* find_region(const ProcessState& process, Region::Kind kind,
                          std::optional<ThreadNumber> thread = std::nullopt) {
  const auto found = std::ranges::find_if(process.regions, [&](const Region& region) {
    return region.kind == kind && region.thread == thread;
  });
  return found == process.regions.end() ? nullptr : &*found;
}

// Where each argument's string is, if they make up the range: a script's interpreter has more.
std::vector<AddressRange> split_arguments(AddressRange range,
                                          const std::vector<std::string>& argv) {
  std::vector<AddressRange> strings;
  Address next = range.start;
  for (const std::string& argument : argv) {
    strings.push_back({next, next + argument.size() + 1});
    next = strings.back().end;
  }
  return next == range.end ? strings : std::vector<AddressRange>();
}

}  // namespace

void Layout::restart(Both<Launch> launches) {
  *this = {};
  launches_ = std::move(launches);
}

void Layout::update(const Both<const ProcessState*>& processes) {
  segments_.clear();
  for (const auto& [thread, anchors] : anchors_) {
    for (const Segment& anchor : anchors) add(anchor.in_a, anchor.in_a.start + anchor.shift);
  }
  pair_modules(processes);
  pair_mappings(processes);
  pair_regions(processes);
}

void Layout::add(AddressRange in_a, Address start_in_b) {
  const Segment segment{in_a, start_in_b - in_a.start};
  const bool repeats = !segments_.empty() && segments_.back().in_a == in_a &&
                       segments_.back().shift == segment.shift;
  if (segment.shift != 0 && !repeats) segments_.push_back(segment);
}

void Layout::pair_modules(const Both<const ProcessState*>& processes) {
  std::map<std::string_view, const Module*> in_b;
  const auto name = [&](size_t side, const Module& module) {
    return module.path == launches_[side].program ? "" : file_name(module.path);
  };
  for (const Module& module : processes[1]->modules) in_b[name(1, module)] = &module;
  for (const Module& module : processes[0]->modules) {
    const auto other = in_b.find(name(0, module));
    if (other == in_b.end()) continue;
    add(module.range, other->second->range.start);
  }
}

// Mappings have no names, but move with the libraries that they lie among.
void Layout::pair_mappings(const Both<const ProcessState*>& processes) {
  std::set<uint64_t> shifts;
  for (const Segment& segment : segments_) shifts.insert(segment.shift);
  std::set<Address> ends_in_b;
  for (const Region& region : processes[1]->regions) ends_in_b.insert(region.range.end);
  for (const Region& region : processes[0]->regions)
    for (const uint64_t shift : shifts)
      if (region.kind == Region::Kind::mapping && ends_in_b.contains(region.range.end + shift))
        add(region.range, region.range.start + shift);
}

void Layout::pair_regions(const Both<const ProcessState*>& processes) {
  for (const Region& region : processes[0]->regions) {
    if (region.kind == Region::Kind::mapping || region.kind == Region::Kind::stack) continue;
    const Region* const other = find_region(*processes[1], region.kind, region.thread);
    if (!other) continue;
    const Both<AddressRange> ranges = {region.range, other->range};
    if (region.kind == Region::Kind::arguments)
      pair_arguments(ranges);
    else if (region.kind == Region::Kind::environment)
      pair_environments(ranges);
    else if (region.kind == Region::Kind::random)  // the platform's name follows
      add({ranges[0].start, ranges[0].end + 16}, ranges[1].start);
    else
      add(ranges[0], ranges[1].start);
  }
}

void Layout::pair_arguments(Both<AddressRange> ranges) {
  arguments_ = split_arguments(ranges[0], launches_[0].argv);
  const std::vector<AddressRange> in_b = split_arguments(ranges[1], launches_[1].argv);
  if (arguments_.empty() || in_b.empty()) add(ranges[0], ranges[1].start);
  // Neighbours that moved alike are one segment, as most are.
  for (size_t i = 0; i < std::min(arguments_.size(), in_b.size()); ++i) {
    if (i > 0 && arguments_[i - 1].size() == in_b[i - 1].size() && !segments_.empty() &&
        segments_.back().in_a.end == arguments_[i].start)
      segments_.back().in_a.end = arguments_[i].end;
    else
      add(arguments_[i], in_b[i].start);
  }
}

// A variable that is longer on one side moves those after it. The program's path comes last.
void Layout::pair_environments(Both<AddressRange> ranges) {
  add(ranges[0], ranges[1].start);
  add({ranges[0].start, ranges[0].end + launches_[0].program.size() + 1},
      ranges[1].end - ranges[0].size());
}

void Layout::anchor_stack(ThreadNumber thread, AddressRange stack_in_a, Both<Address> rsp) {
  const Segment anchor{stack_in_a, rsp[1] - rsp[0]};
  anchors_.try_emplace(thread, std::array{anchor, anchor}).first->second[1] = anchor;
}

void Layout::pair_allocation(Both<Address> starts, uint64_t size) {
  const AddressRange range = range_at(starts[0], size);
  allocations_.erase(allocations_.lower_bound(range.start), allocations_.lower_bound(range.end));
  if (starts[0] != starts[1] && !corresponds(starts[0], starts[1]) &&
      allocations_.size() < most_allocations)
    allocations_[range.start] = {range, starts[1] - starts[0]};
}

bool Layout::corresponds(Address a, Address b) {
  for (Segment& segment : segments_) {
    if (!segment.pairs(a, b)) continue;
    if (&segment != segments_.data()) std::swap(segment, *(&segment - 1));
    return true;
  }
  const auto after = allocations_.upper_bound(a);
  return after != allocations_.begin() && std::prev(after)->second.pairs(a, b);
}

bool Layout::corresponds_in_part(Both<uint64_t> values, size_t offset, size_t size) const {
  return std::ranges::any_of(segments_, [&](const Segment& segment) {
    const uint64_t carry =
        x86::truncate(values[1] - values[0] - (segment.shift >> 8 * offset), size);
    return carry == 0 || (offset != 0 && carry == 1);
  });
}

bool Layout::are_made_from_pointer(Both<uint64_t> values) const {
  constexpr int most_lost_bits = 12;
  constexpr int64_t least_random_shift = 1 << 16;
  constexpr int address_bits = 48;
  const uint64_t distance = values[1] - values[0];
  const bool are_ints = std::ranges::all_of(values, [](uint64_t value) {
    return value <= UINT32_MAX || static_cast<int64_t>(value) == x86::sign_extend(value, 4);
  });
  return std::ranges::any_of(segments_, [&](const Segment& segment) {
    if (distance == segment.shift && segment.holds({values[0] & x86::low_bits(address_bits)}))
      return true;
    // Numbers so narrow may well differ by a small shift, by chance.
    if (are_ints && std::abs(x86::sign_extend(segment.shift, 4)) < least_random_shift) return false;
    if (are_ints && x86::truncate(distance - segment.shift, 4) == 0 &&
        x86::truncate(values[0] - segment.in_a.start.value, 4) <= segment.in_a.size())
      return true;
    for (int lost = 1; lost <= most_lost_bits && values[0] >> address_bits == 0; ++lost) {
      const uint64_t carry = distance - (static_cast<int64_t>(segment.shift) >> lost);
      const bool may_carry = (segment.shift & x86::low_bits(lost)) != 0;
      if (carry <= uint64_t{may_carry} && segment.holds({values[0] << lost})) return true;
    }
    return false;
  });
}

Address Layout::in_a(Address in_b) const {
  for (const Segment& segment : segments_)
    if (segment.holds(in_b - segment.shift)) return in_b - segment.shift;
  return in_b;
}

std::optional<size_t> Layout::argument_at(Address address) const {
  const auto found = std::ranges::upper_bound(arguments_, address, {}, &AddressRange::end);
  if (found == arguments_.end() || !found->contains(address)) return std::nullopt;
  return found - arguments_.begin();
}

Both<std::string_view> Layout::argument_texts(AddressRange in_a) const {
  Both<std::string_view> texts;
  const std::optional<size_t> index = argument_at(in_a.start);
  for (size_t side = 0; index && side < 2; ++side) {
    if (*index >= launches_[side].argv.size()) return {};
    const std::string_view whole = launches_[side].argv[*index];
    texts[side] =
        whole.substr(std::min(in_a.start - arguments_[*index].start, whole.size()), in_a.size());
  }
  return texts;
}

}  // namespace ripwalk::analysis::diff
