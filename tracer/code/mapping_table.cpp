#include "tracer/code/mapping_table.h"

namespace ripwalk::tracer {

const attach::Mapping* MappingTable::at(Address address) const {
  auto found = by_start_.upper_bound(address);
  if (found == by_start_.begin()) return nullptr;
  --found;
  return found->second.range.contains(address) ? &found->second : nullptr;
}

Address MappingTable::end_before(const attach::Mapping& mapping) const {
  const auto found = by_start_.lower_bound(mapping.range.start);
  return found == by_start_.begin() ? Address{} : std::prev(found)->second.range.end;
}

bool MappingTable::has_code_in(AddressRange range) const {
  const attach::Mapping* const first = at(range.start);
  for (auto entry = by_start_.lower_bound(first ? first->range.start : range.start);
       entry != by_start_.end() && entry->first < range.end; ++entry)
    if (entry->second.executable) return true;
  return false;
}

void MappingTable::insert(attach::Mapping mapping) {
  const AddressRange range = mapping.range;
  extract(range);
  by_start_.emplace(range.start, std::move(mapping));
}

std::vector<attach::Mapping> MappingTable::extract(AddressRange range) {
  split_at(range.start);
  split_at(range.end);
  std::vector<attach::Mapping> parts;
  for (auto entry = by_start_.lower_bound(range.start);
       entry != by_start_.end() && entry->first < range.end; entry = by_start_.erase(entry))
    parts.push_back(std::move(entry->second));
  return parts;
}

void MappingTable::split_at(Address address) {
  const attach::Mapping* const whole = at(address);
  if (!whole || whole->range.start == address) return;
  attach::Mapping upper = *whole;
  upper.offset += address - upper.range.start;
  upper.range.start = address;
  by_start_.at(whole->range.start).range.end = address;
  by_start_.emplace(address, std::move(upper));
}

}  // namespace ripwalk::tracer
