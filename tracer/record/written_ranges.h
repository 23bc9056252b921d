// Collects the bytes that a folded stretch writes, at a few instructions a write.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "model/address.h"

namespace ripwalk::tracer {

class WrittenRanges {
 public:
  // Past this many ranges the nearest are joined, gaps and all.
  static constexpr size_t max_ranges = 10'000;

  void add(Address address, uint32_t size) {
    const uint64_t number = address.value / page_size;
    const uint64_t bit = address.value % 64;
    const Recent& recent = recent_[number % recent_.size()];
    if (recent.number == number && recent.page && bit + size < 64) [[likely]]
      (*recent.page)[address.value % page_size / 64] |= ((uint64_t{1} << size) - 1) << bit;
    else
      add_slowly({address, address + size});
  }

  // Sorted and merged. It is empty afterwards.
  void take(std::vector<AddressRange>& into);

 private:
  using Page = std::array<uint64_t, page_size / 64>;  // a bit a byte

  struct Recent {
    uint64_t number = 0;
    Page* page = nullptr;
  };

  void add_slowly(AddressRange range);

  std::map<uint64_t, Page> pages_;
  std::array<Recent, 256> recent_;
};

}  // namespace ripwalk::tracer
