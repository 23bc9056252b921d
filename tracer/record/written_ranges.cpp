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

void WrittenRanges::add_slowly(AddressRange range) {
  for (uint64_t at = range.start.value, left = range.size(); left > 0;) {
    const uint64_t count = std::min(left, 64 - at % 64);
    bits_at({at}) |= low_bits(count) << at % 64;
    at += count;
    left -= count;
  }
}

void WrittenRanges::take(std::vector<AddressRange>& into) {
  into.clear();
  uint64_t widest_gap = 0;
  pages_.for_each_in({{}, {UINT64_MAX}}, [&](const Page& page, auto part) {
    for (size_t word = 0; word < page.size(); ++word) {
      for (uint64_t bits = page[word]; bits != 0;) {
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
  pages_.clear();
}

}  // namespace ripwalk::tracer
