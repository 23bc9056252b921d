#include "abi/call_traits.h"

#include <gtest/gtest.h>

namespace ripwalk::abi {
namespace {

TEST(CallTraits, AreKnownUnderEachSpellingOfAName) {
  for (const char* name : {"printf", "__printf_chk", "puts"})
    EXPECT_TRUE(traits_of(name).has(CallTraits::to_stdout)) << name;
  for (const char* name : {"free", "operator delete", "operator delete[](void*, unsigned long)"})
    EXPECT_TRUE(traits_of(name).has(CallTraits::frees)) << name;
  EXPECT_EQ(traits_of("std::chrono::_V2::steady_clock::now()").varies, Varies::clock);
  for (const char* name : {"", "__", "sprintf", "freeze", "__time_left", "Pool::free(void*)"}) {
    EXPECT_EQ(traits_of(name).flags, 0) << name;
    EXPECT_EQ(traits_of(name).varies, Varies::never) << name;
  }
}

TEST(CallTraits, TellTheSizeOfAnAllocation) {
  const std::pair<const char*, uint64_t> cases[] = {
      {"malloc", 3},        {"operator new[](unsigned long)", 3},
      {"calloc", 15},       {"realloc", 5},
      {"reallocarray", 35}, {"mremap", 7},
      {"sbrk", 0}};
  for (const auto& [name, size] : cases) EXPECT_EQ(allocated_size({name, {{3}, {5}, {7}}}), size);
  EXPECT_EQ(allocated_size({"calloc", {{3}}}), 0);
}

}  // namespace
}  // namespace ripwalk::abi
