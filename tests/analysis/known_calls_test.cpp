#include "analysis/machine/known_calls.h"

#include <gtest/gtest.h>

namespace ripwalk::analysis {
namespace {

std::optional<Copy> copy_by(const std::string& name) {
  return copy_made_by({name, {{0x2000}, {0x1000}, {16}}});
}

TEST(KnownCalls, CopiesAreKnownUnderEachOfTheirNames) {
  for (const char* name : {"memcpy", "mempcpy", "__memmove_chk", "__memcpy_avx_unaligned_erms"}) {
    const std::optional<Copy> copy = copy_by(name);
    ASSERT_TRUE(copy) << name;
    EXPECT_EQ(copy->from, (AddressRange{{0x1000}, {0x1010}}));
    EXPECT_EQ(copy->to, Address{0x2000});
  }
  for (const char* name : {"memcpy_s", "wmemcpy", "__memset_erms", "__", ""})
    EXPECT_FALSE(copy_by(name)) << name;
}

}  // namespace
}  // namespace ripwalk::analysis
