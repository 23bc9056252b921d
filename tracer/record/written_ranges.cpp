#include "tracer/record/written_ranges.h"

#include <algorithm>
#include <bit>

#include "x86/bits.h"

namespace ripwalk::tracer {
namespace {

using x86::low_bits;

void append(std::vector<AddressRange>& ranges, AddressRange range, uint64_t widest_gap) {
  if (!ranges.empty() && range.start - ranges.back().end <= widest_gap)
    ranges.back().end = range.end;
  else
    ranges.push_back(range);
}

}  // namespace

WrittenRanges::Page& WrittenRanges::add_page(Address address) {
  const size_t number = pages_.size();
  Page& page = pages_.add(address);
  if (number < max_valued_pages)
    page.values = (number < values_.size() ? values_[number] : values_.emplace_back()).data();
  return page;
}

void WrittenRanges::add_slowly(AddressRange range, const uint8_t* bytes) {
  for (uint64_t at = range.start.value, left = range.size(); left > 0;) {
    const uint64_t count = std::min(left, 64 - at % 64);
    Page& page = page_at({at});
    page.bits[at % page_size / 64] |= low_bits(count) << at % 64;
    if (!bytes) page.values = nullptr;
    if (page.values)
      std::memcpy(page.values + at % page_size, bytes + (at - range.start.value), count);
    at += count;
    left -= count;
  }
}

void WrittenRanges::forget_values(AddressRange range) {
  pages_.for_each_in(range, [](Page& page, auto) { page.values = nullptr; });
}

void WrittenRanges::take(Folded& stretch) {
  stretch.value_sizes.clear();
  stretch.values.clear();
  if (take_ranges(stretch.writes) && !stretch.call.unlisted_writes) take_values(stretch);
  pages_.clear();
}

void WrittenRanges::take_values(Folded& stretch) const {
  for (const AddressRange range : stretch.writes) {
    const Address end = range.start + std::min(range.size(), max_valued_size);
    Address at = range.start;
    while (at < end && pages_.find(at)->values) {
      const uint64_t offset = at.value % page_size;
      const uint64_t count = std::min(end - at, page_size - offset);
      const uint8_t* const first = pages_.find(at)->values + offset;
      stretch.values.insert(stretch.values.end(), first, first + count);
      at = at + count;
    }
    stretch.value_sizes.push_back(at - range.start);
  }
  if (stretch.values.empty()) stretch.value_sizes.clear();
}

// False if some had to be joined.
bool WrittenRanges::take_ranges(std::vector<AddressRange>& into) const {
  into.clear();
  uint64_t widest_gap = 0;
  pages_.for_each_in({{}, {UINT64_MAX}}, [&](const Page& page, auto part) {
    for (size_t word = 0; word < page.bits.size(); ++word) {
      for (uint64_t bits = page.bits[word]; bits != 0;) {
        const int first = std::countr_zero(bits);
        const int count = std::countr_one(bits >> first);
        const Address start = part.start + word * 64 + first;
        append(into, {start, start + count}, widest_gap);
        bits &= ~low_bits(first + count);
      }
    }
    while (into.size() > max_ranges) {
      widest_gap = 2 * widest_gap + 1;
      std::vector<AddressRange> joined;
      for (const AddressRange range : into) append(joined, range, widest_gap);
      into = std::move(joined);
    }
  });
  return widest_gap == 0;
}

}  // namespace ripwalk::tracer
