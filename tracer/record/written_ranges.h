// Collects the bytes that a folded stretch writes, at a few instructions a write.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/sparse_pages.h"

namespace ripwalk::tracer {

class WrittenRanges {
 public:
  // Past this many ranges the nearest are joined, gaps and all.
  static constexpr size_t max_ranges = 10'000;

  void add(Address address, uint32_t size) {
    const uint64_t bit = address.value % 64;
    if (bit + size < 64) [[likely]]
      bits_at(address) |= ((uint64_t{1} << size) - 1) << bit;
    else
      add_slowly({address, address + size});
  }

  // Sorted and merged. It is empty afterwards.
  void take(std::vector<AddressRange>& into);

 private:
  using Page = std::array<uint64_t, page_size / 64>;  // a bit a byte

  uint64_t& bits_at(Address address) {
    return pages_.find_or_add(address)[address.value % page_size / 64];
  }
  void add_slowly(AddressRange range);

  SparsePages<Page, page_size> pages_;
};

}  // namespace ripwalk::tracer
