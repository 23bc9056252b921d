// Collects the bytes that a folded stretch writes, at a few instructions a write.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <vector>

#include "model/event.h"
#include "model/sparse_pages.h"

namespace ripwalk::tracer {

class WrittenRanges {
 public:
  // Past this many ranges the nearest are joined, gaps and all.
  static constexpr size_t max_ranges = 10'000;
  // Values are kept for the start of each range, in the pages that are written first.
  static constexpr size_t max_valued_size = 1024;
  static constexpr size_t max_valued_pages = 16;

  // `bytes` is null if their values are unknown.
  void add(Address address, uint32_t size, const uint8_t* bytes) {
    const uint64_t bit = address.value % 64;
    if (bit + size >= 64 || !bytes) [[unlikely]]
      return add_slowly({address, address + size}, bytes);
    Page& page = page_at(address);
    page.bits[address.value % page_size / 64] |= ((uint64_t{1} << size) - 1) << bit;
    if (page.values) std::memcpy(page.values + address.value % page_size, bytes, size);
  }

  // For memory that something else may have changed since.
  void forget_values(AddressRange range);

  // Fills in its writes and their values, and is empty afterwards.
  void take(Folded& stretch);

 private:
  struct Page {
    std::array<uint64_t, page_size / 64> bits;  // one for each byte
    uint8_t* values;                            // null if they aren't kept
  };

  Page& page_at(Address address) {
    Page* const page = pages_.find(address);
    return page ? *page : add_page(address);
  }
  Page& add_page(Address address);
  void add_slowly(AddressRange range, const uint8_t* bytes);
  bool take_ranges(std::vector<AddressRange>& into) const;
  void take_values(Folded& stretch) const;

  SparsePages<Page, page_size> pages_;
  std::deque<std::array<uint8_t, page_size>> values_;  // for the first pages; it is reused
};

}  // namespace ripwalk::tracer
