#include "tracer/record/written_ranges.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace ripwalk::tracer {
namespace {

TEST(WrittenRanges, GivesExactlyTheBytesWrittenMergedAndInOrder) {
  std::mt19937 random(7);
  WrittenRanges written;
  for (int round = 0; round < 20; ++round) {
    std::set<uint64_t> expected;
    for (int i = 0; i < 200; ++i) {
      const uint64_t start = 0x10000 + random() % 20'000 + (random() % 2 << 20);
      const uint32_t size = 1 + random() % (i % 20 ? 8 : 300);
      written.add({start}, size);
      for (uint32_t byte = 0; byte < size; ++byte) expected.insert(start + byte);
    }
    std::vector<AddressRange> ranges;
    written.take(ranges);
    std::set<uint64_t> got;
    Address last_end;
    for (const AddressRange range : ranges) {
      EXPECT_GT(range.start, last_end);
      last_end = range.end;
      for (uint64_t byte = range.start.value; byte < range.end.value; ++byte) got.insert(byte);
    }
    EXPECT_EQ(got, expected);
  }
}

TEST(WrittenRanges, JoinsNeighboursRatherThanGrowWithoutBound) {
  WrittenRanges written;
  constexpr uint64_t count = 5 * WrittenRanges::max_ranges;
  for (uint64_t i = 0; i < count; ++i) written.add({0x10000 + 16 * i}, 4);
  std::vector<AddressRange> ranges;
  written.take(ranges);
  EXPECT_LE(ranges.size(), WrittenRanges::max_ranges);
  EXPECT_EQ(ranges.front().start.value, 0x10000);
  EXPECT_EQ(ranges.back().end.value, 0x10000 + 16 * (count - 1) + 4);
}

}  // namespace
}  // namespace ripwalk::tracer
