#include "model/interval_map.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace ripwalk {
namespace {

// Some are empty, and some start at 0.
AddressRange some_range(std::mt19937_64& random) {
  const Address start{random() % 100};
  return {start, start + random() % 12};
}

// Like a mapping of a file, it gives each address another number.
struct Numbered {
  AddressRange range;
  uint64_t first = 0;

  uint64_t number_at(Address address) const { return first + (address - range.start); }
  Numbered part(AddressRange piece) const { return {piece, number_at(piece.start)}; }
};

TEST(IntervalMap, AgreesWithAMapOfBytes) {
  std::mt19937_64 random(1);
  IntervalMap<Numbered> map;
  std::map<Address, uint64_t> expected;
  for (int round = 0; round < 5000; ++round) {
    const Numbered entry{some_range(random), random()};
    const bool inserts = random() % 3 != 0;
    inserts ? map.insert(entry) : map.erase(entry.range);
    for (Address at = entry.range.start; at < entry.range.end; at = at + 1)
      inserts ? void(expected[at] = entry.number_at(at)) : void(expected.erase(at));

    const AddressRange asked = some_range(random);
    std::map<Address, uint64_t> found;
    for (const Numbered& each : map.overlapping(asked)) {
      ASSERT_TRUE(each.range.overlaps(asked) && !each.range.empty());
      for (Address at = each.range.start; at < each.range.end; at = at + 1)
        ASSERT_TRUE(!asked.contains(at) || found.emplace(at, each.number_at(at)).second);
    }
    ASSERT_EQ(found, std::map(expected.lower_bound(asked.start), expected.lower_bound(asked.end)));
    ASSERT_EQ(map.overlaps(asked), !found.empty());

    const Numbered* const holder = map.at(asked.start);
    ASSERT_EQ(holder != nullptr, expected.contains(asked.start));
    ASSERT_TRUE(!holder || holder->number_at(asked.start) == expected[asked.start]);
    const auto above = expected.lower_bound(holder ? holder->range.start : asked.start);
    ASSERT_EQ(map.end_before(asked.start),
              above == expected.begin() ? Address{} : std::prev(above)->first + 1);
  }
}

TEST(RangeSet, AgreesWithASetOfAddresses) {
  std::mt19937_64 random(2);
  RangeSet ranges;
  std::set<uint64_t> expected;
  for (int round = 0; round < 3000; ++round) {
    const AddressRange range = some_range(random);
    const bool adds = random() % 2;
    adds ? ranges.add(range) : ranges.remove(range);
    for (uint64_t at = range.start.value; at < range.end.value; ++at)
      adds ? void(expected.insert(at)) : void(expected.erase(at));

    const AddressRange asked = some_range(random);
    std::set<uint64_t> found;
    for (const AddressRange part : ranges.parts_of(asked)) {
      ASSERT_FALSE(found.contains(part.start.value - 1)) << "neighbours are one range";
      for (uint64_t at = part.start.value; at < part.end.value; ++at) found.insert(at);
    }
    ASSERT_EQ(found, std::set(expected.lower_bound(asked.start.value),
                              expected.lower_bound(asked.end.value)));
    ASSERT_EQ(ranges.overlaps(asked), !found.empty());
  }
}

TEST(RangeSet, JoinsRangesAtBothEndsOfTheAddressSpace) {
  const AddressRange everything{{}, {UINT64_MAX}};
  RangeSet ranges;
  ranges.add({{5}, {9}});
  ranges.add({{9}, everything.end});
  ranges.add({{}, {5}});
  EXPECT_EQ(ranges.range_count(), 1);
  EXPECT_EQ(ranges.lowest(), everything);
}

}  // namespace
}  // namespace ripwalk
