#include "analysis/machine/range_set.h"

#include <algorithm>

namespace ripwalk::analysis {

RangeSet::Ends::const_iterator RangeSet::first_ending_after(Address address) const {
  const auto after = ends_.upper_bound(address);
  return after != ends_.begin() && std::prev(after)->second > address ? std::prev(after) : after;
}

bool RangeSet::has_part_of(AddressRange range) const {
  const auto first = first_ending_after(range.start);
  return range.start < range.end && first != ends_.end() && first->first < range.end;
}

void RangeSet::add(AddressRange range) {
  if (range.start >= range.end) return;
  auto other = first_ending_after(range.start - (range.start.value > 0));
  for (; other != ends_.end() && other->first <= range.end; other = ends_.erase(other))
    range = {std::min(range.start, other->first), std::max(range.end, other->second)};
  ends_.emplace_hint(other, range.start, range.end);
}

void RangeSet::remove(AddressRange range) {
  if (range.start >= range.end) return;
  for (auto other = first_ending_after(range.start);
       other != ends_.end() && other->first < range.end;) {
    const auto [start, end] = *other;
    other = ends_.erase(other);
    if (start < range.start) ends_.emplace_hint(other, start, range.start);
    if (end > range.end) ends_.emplace_hint(other, range.end, end);
  }
}

std::vector<AddressRange> RangeSet::parts_of(AddressRange range) const {
  std::vector<AddressRange> parts;
  if (range.start >= range.end) return parts;
  for (auto other = first_ending_after(range.start);
       other != ends_.end() && other->first < range.end; ++other)
    parts.push_back({std::max(range.start, other->first), std::min(range.end, other->second)});
  return parts;
}

}  // namespace ripwalk::analysis
