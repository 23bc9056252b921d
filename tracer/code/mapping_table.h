// A process's mappings by address, which can be changed as mmap and its kin change them.
#pragma once

#include <map>
#include <ranges>

#include "attach/mappings.h"

namespace ripwalk::tracer {

class MappingTable {
 public:
  auto all() const { return std::views::values(by_start_); }
  const attach::Mapping* at(Address address) const;
  // The end of the mapping below this one, or 0.
  Address end_before(const attach::Mapping& mapping) const;
  bool has_code_in(AddressRange range) const;

  // It replaces whatever it overlaps.
  void insert(attach::Mapping mapping);
  // Removes the parts that lie in the range, and gives them.
  std::vector<attach::Mapping> extract(AddressRange range);

 private:
  void split_at(Address address);

  std::map<Address, attach::Mapping> by_start_;
};

}  // namespace ripwalk::tracer
