// Disjoint ranges of addresses, each with what is known about it.
#pragma once

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>
#include <vector>

#include "model/address.h"

namespace ripwalk {

// For ranges that overlap.
constexpr AddressRange intersection(AddressRange a, AddressRange b) {
  return {std::max(a.start, b.start), std::min(a.end, b.end)};
}

// An Entry has a `range`, and `part(range)` gives the entry for a piece of that range.
template <typename Entry>
class IntervalMap {
 public:
  size_t size() const { return by_end_.size(); }
  auto all() const { return std::views::values(by_end_); }  // in rising order

  // The entry that holds the address, or null.
  const Entry* at(Address address) const {
    const auto entry = by_end_.upper_bound(address);
    return entry != by_end_.end() && entry->second.range.start <= address ? &entry->second
                                                                          : nullptr;
  }
  // The highest end of an entry that is not above the address, or 0.
  Address end_before(Address address) const {
    const auto entry = by_end_.upper_bound(address);
    return entry == by_end_.begin() ? Address{} : std::prev(entry)->first;
  }

  // The entries that have any address of the range, whole and in rising order.
  auto overlapping(AddressRange range) const {
    const auto first = range.start < range.end ? by_end_.upper_bound(range.start) : by_end_.end();
    return std::ranges::subrange(first, by_end_.end()) | std::views::values |
           std::views::take_while(
               [=](const Entry& entry) { return entry.range.start < range.end; });
  }
  bool overlaps(AddressRange range) const { return size() != 0 && !overlapping(range).empty(); }

  // It replaces whatever it overlaps.
  void insert(Entry entry) {
    const AddressRange range = entry.range;
    if (range.start >= range.end) return;
    const auto old = by_end_.upper_bound(range.start);
    if (old != by_end_.end() && old->second.range == range)
      old->second = std::move(entry);
    else
      by_end_.emplace_hint(cut_out(old, range), range.end, std::move(entry));
  }
  void erase(AddressRange range) {
    if (range.start < range.end) cut_out(by_end_.upper_bound(range.start), range);
  }

 private:
  using Iterator = typename std::map<Address, Entry>::iterator;

  // Starts at the first entry that ends inside or after the range, and gives the first after it.
  Iterator cut_out(Iterator next, AddressRange range) {
    for (; next != by_end_.end() && next->second.range.start < range.end;
         next = by_end_.erase(next)) {
      Entry& old = next->second;
      if (old.range.start < range.start)
        by_end_.emplace_hint(next, range.start, old.part({old.range.start, range.start}));
      if (old.range.end > range.end) {
        old = old.part({range.end, old.range.end});
        break;
      }
    }
    return next;
  }

  std::map<Address, Entry> by_end_;
};

// An entry whose value holds for each of its addresses.
template <typename Value>
struct Interval {
  AddressRange range;
  Value value{};

  Interval part(AddressRange piece) const { return {piece, value}; }
};

// A set of addresses. Neighbouring ranges are one range.
class RangeSet {
  using Run = Interval<bool>;

 public:
  void add(AddressRange range) {
    if (range.start >= range.end) return;
    const AddressRange with_neighbours{range.start - (range.start.value > 0),
                                       std::max(range.end, range.end + 1)};
    for (const Run& run : runs_.overlapping(with_neighbours))
      range = {std::min(range.start, run.range.start), std::max(range.end, run.range.end)};
    runs_.insert({range});
  }
  void remove(AddressRange range) { runs_.erase(range); }

  bool overlaps(AddressRange range) const { return runs_.overlaps(range); }
  // What the set has of a range, in rising order.
  std::vector<AddressRange> parts_of(AddressRange range) const {
    std::vector<AddressRange> parts;
    for (const Run& run : runs_.overlapping(range)) parts.push_back(intersection(range, run.range));
    return parts;
  }
  auto all() const { return runs_.all() | std::views::transform(&Run::range); }
  size_t range_count() const { return runs_.size(); }
  AddressRange lowest() const { return runs_.all().front().range; }

 private:
  IntervalMap<Run> runs_;
};

}  // namespace ripwalk
