// Sites are freed when there are too many, and the trace doesn't show it.
#include <algorithm>

#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

// Enough for the sites to be freed once.
const std::string thousands = "170";

// How many generated instructions there are, each of which must follow on from the one before.
uint64_t count_generated(const Words& options) {
  const TempFolder folder;
  const Outcome traced = run_ripwalk(Words{"run", "--engine", "burst", "-o", folder / "t.jsonl"} +
                                     options + Words{fixture("engines/generator"), thousands});
  EXPECT_EQ(traced.status, 0) << traced.err;
  const Words values =
      lines_of(run({"sed", "-nE",
                    R"re(/"loc"/d; s/.*"asm":"mov eax,(0x\w+)","regs":\{"rax":"\1"\}.*/\1/p)re",
                    folder / "t.jsonl"})
                   .out);
  const auto is_gap = [](const std::string& one, const std::string& next) {
    return std::stoul(one, nullptr, 16) + 1 != std::stoul(next, nullptr, 16);
  };
  EXPECT_EQ(std::ranges::adjacent_find(values, is_gap), values.end());
  return values.size();
}

TEST(MuchCode, IsAllRecorded) { EXPECT_EQ(count_generated({}), 170'000U); }

TEST(MuchCode, StaysInTheWindowOfLast) {
  EXPECT_GT(count_generated({"--last", "500000"}), 25'000U);
}

TEST(MuchCode, TakesNoMoreMemoryForTwiceAsMuch) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer holds on to what is freed";
#endif
  const auto memory_for = [](const std::string& count) {
    return std::stod(run_ripwalk({"run", "--engine", "burst", "--format", "jsonl", "-o",
                                  "/dev/null", fixture("engines/generator"), count})
                         .out);
  };
  EXPECT_LT(memory_for("800"), 1.2 * memory_for("400"));
}

}  // namespace
}  // namespace ripwalk::testing
