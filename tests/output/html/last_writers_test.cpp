#include "output/html/data/last_writers.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace ripwalk::output::html {
namespace {

TEST(LastWriters, AgreeWithATableOfEveryByte) {
  std::mt19937 random(1);
  std::vector<StepIndex> table(80, never);
  const auto any_range = [&] {
    const Address start{random() % 64};
    return AddressRange{start, start + 1 + random() % 16};
  };
  const auto bytes_of = [&](AddressRange range) {
    return std::span(table).subspan(range.start.value, range.size());
  };
  LastWriters writers;
  for (StepIndex now = 0; now < 2000; ++now) {
    const AddressRange written = any_range();
    const StepIndex writer = now % 5 == 0 ? never : now;
    writers.note(written, writer);
    std::ranges::fill(bytes_of(written), writer);
    const AddressRange asked = any_range();
    ASSERT_EQ(writers.of(asked), std::ranges::max(bytes_of(asked))) << "after write " << now;
  }
}

}  // namespace
}  // namespace ripwalk::output::html
