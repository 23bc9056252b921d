// A set of addresses, held as disjoint ranges.
#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "model/address.h"

namespace ripwalk::analysis {

class RangeSet {
 public:
  void add(AddressRange range);
  void remove(AddressRange range);

  bool overlaps(AddressRange range) const {
    if (ends_.empty() || range.start >= range.end) return false;
    const auto first = first_ending_after(range.start);
    return first != ends_.end() && first->first < range.end;
  }
  // What the set has of a range, in rising order.
  std::vector<AddressRange> parts_of(AddressRange range) const;
  size_t range_count() const { return ends_.size(); }
  AddressRange lowest() const { return {ends_.begin()->first, ends_.begin()->second}; }

 private:
  using Ends = std::map<Address, Address>;  // by start

  Ends::const_iterator first_ending_after(Address address) const {
    const auto after = ends_.upper_bound(address);
    return after != ends_.begin() && std::prev(after)->second > address ? std::prev(after) : after;
  }

  Ends ends_;
};

}  // namespace ripwalk::analysis
