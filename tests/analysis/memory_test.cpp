// KnownMemory against the plainest container that does the same.
#include <gtest/gtest.h>

#include <random>

#include "analysis/machine/known_memory.h"

namespace ripwalk::analysis {
namespace {

TEST(KnownMemory, AgreesWithAMapOfBytes) {
  std::mt19937_64 random(1);
  KnownMemory memory;
  std::map<uint64_t, uint8_t> expected;
  // The two areas share the slots of the cache of pages.
  const auto some_address = [&] { return Address{random() % 2 * (1 << 18) + random() % 2000}; };
  for (int round = 0; round < 2000; ++round) {
    const Address address = some_address();
    if (random() % 8 == 0) {
      const AddressRange range = range_at(address, random() % 1200);
      memory.forget(range);
      expected.erase(expected.lower_bound(range.start.value),
                     expected.lower_bound(range.end.value));
    } else {
      const Datum value{.word = random()};
      const uint32_t size = 1 << random() % 4;
      memory.learn(address, value, size);
      for (uint32_t i = 0; i < size; ++i) expected[address.value + i] = value.bytes(size)[i];
    }
    const AddressRange asked = range_at(some_address(), 600);
    std::map<uint64_t, uint8_t> found;
    for (const MemoryBlock& block : memory.blocks_in(asked)) {
      std::vector<uint8_t> read(block.bytes.size());
      ASSERT_EQ(memory.read(block.address, read), read.size());
      ASSERT_EQ(read, block.bytes);
      for (size_t i = 0; i < read.size(); ++i) found[block.address.value + i] = read[i];
    }
    ASSERT_EQ(found, std::map(expected.lower_bound(asked.start.value),
                              expected.lower_bound(asked.end.value)));
    ASSERT_TRUE(found.empty() || memory.may_know(asked));
  }
}

TEST(KnownMemory, CopiesAreIndependent) {
  KnownMemory original;
  original.learn({0x1000}, {.word = 1}, 8);
  KnownMemory copy = original;
  copy.learn({0x1000}, {.word = 2}, 8);
  EXPECT_EQ(original.read_value<uint64_t>({0x1000}), 1U);
  EXPECT_EQ(copy.read_value<uint64_t>({0x1000}), 2U);
}

}  // namespace
}  // namespace ripwalk::analysis
