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

  bool overlaps(AddressRange range) const { return !ends_.empty() && has_part_of(range); }
  // What the set has of a range, in rising order.
  std::vector<AddressRange> parts_of(AddressRange range) const;
  size_t range_count() const { return ends_.size(); }
  AddressRange lowest() const { return {ends_.begin()->first, ends_.begin()->second}; }

 private:
  using Ends = std::map<Address, Address>;  // by start

  Ends::const_iterator first_ending_after(Address address) const;
  bool has_part_of(AddressRange range) const;

  Ends ends_;
};

}  // namespace ripwalk::analysis
