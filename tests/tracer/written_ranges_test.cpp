#include "tracer/record/written_ranges.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace ripwalk::tracer {
namespace {

TEST(WrittenRanges, GivesExactlyTheBytesWrittenMergedAndInOrder) {
  std::mt19937 random(7);
  WrittenRanges written;
  for (int round = 0; round < 20; ++round) {
    std::map<uint64_t, uint8_t> expected;
    for (int i = 0; i < 200; ++i) {
      const uint64_t start = 0x10000 + random() % 20'000 + (random() % 2 << 20);
      std::vector<uint8_t> bytes(1 + random() % (i % 20 ? 8 : 300));
      for (size_t at = 0; at < bytes.size(); ++at) expected[start + at] = bytes[at] = random();
      written.add({start}, bytes.size(), bytes.data());
    }
    Folded stretch;
    written.take(stretch);
    std::map<uint64_t, uint8_t> got;
    Address last_end;
    stretch.for_each_write([&](AddressRange range, std::span<const uint8_t> known) {
      EXPECT_GT(range.start, std::exchange(last_end, range.end));
      EXPECT_EQ(known.size(), range.size());
      for (size_t at = 0; at < known.size(); ++at) got[range.start.value + at] = known[at];
    });
    EXPECT_EQ(got, expected);
  }
}

TEST(WrittenRanges, HasNoValuesWhereOthersMayHaveWritten) {
  const uint8_t byte = 1;
  WrittenRanges written;
  for (const uint64_t address : {0x10000, 0x20000, 0x30000}) written.add({address}, 1, &byte);
  written.forget_values(range_at({0x10000}, 1));
  written.add({0x30008}, 1, nullptr);
  Folded stretch;
  written.take(stretch);
  EXPECT_EQ(stretch.value_sizes, (std::vector<uint32_t>{0, 1, 0, 0}));
}

TEST(WrittenRanges, JoinsNeighboursRatherThanGrowWithoutBound) {
  WrittenRanges written;
  constexpr uint64_t count = 5 * WrittenRanges::max_ranges;
  for (uint64_t i = 0; i < count; ++i) written.add({0x10000 + 16 * i}, 4, nullptr);
  Folded stretch;
  written.take(stretch);
  const std::vector<AddressRange>& ranges = stretch.writes;
  EXPECT_LE(ranges.size(), WrittenRanges::max_ranges);
  EXPECT_EQ(ranges.front().start.value, 0x10000);
  EXPECT_EQ(ranges.back().end.value, 0x10000 + 16 * (count - 1) + 4);
}

}  // namespace
}  // namespace ripwalk::tracer
