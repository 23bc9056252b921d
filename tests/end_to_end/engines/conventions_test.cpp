// Calls and jumps are read as the x86-64 and i386 psABIs have them.
#include <bit>

#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

Json call_of(const std::string& function, const Trace& trace) {
  for (const Json& folded : trace.of_type("folded"))
    if (folded["function"].text() == function) return folded;
  return {};
}

struct Conventions : ::testing::TestWithParam<std::string> {
  const TracedRun run = trace({"--skip", "folded_*"}, {fixture("engines/" + GetParam())});
};

TEST_P(Conventions, AnUnsignedLongLongIsReadWhole) {
  const Json call = call_of("folded_sum", run);
  EXPECT_EQ(call["args"][0].hex(), 0x500000001U);
  EXPECT_EQ(call["args"][1].hex(), 2U);
  EXPECT_EQ(call["result"].hex(), 0x500000003U);
}

TEST_P(Conventions, TheBitsAboveANarrowResultDoNotCount) {
  EXPECT_EQ(call_of("folded_short", run)["result"].hex(), static_cast<uint32_t>(-2));
  EXPECT_EQ(call_of("folded_unsigned_short", run)["result"].hex(), 0xfffeU);
  EXPECT_EQ(call_of("folded_byte", run)["result"].hex(), 0xfeU);
}

TEST_P(Conventions, OnlyAPointerToConstCharIsAString) {
  const Json types = call_of("folded_texts", run)["types"];
  EXPECT_THAT((Words{types[0].text(), types[1].text(), types[2].text()}),
              ElementsAre("pointer", "pointer", "string"));
}

TEST_P(Conventions, DepthIsRightAsSoonAsLongjmpLands) {
  ASSERT_FALSE(run.steps_in("landed").empty());
  for (const Json& step : run.steps_in("landed")) EXPECT_EQ(step["depth"].number(), 1) << step;
  for (const Json& step : run.steps_in("main")) EXPECT_EQ(step["depth"].number(), 0) << step;
}

TEST_P(Conventions, DoublesAreReadOnACpuWithoutXsave) {
  const Outcome outcome =
      testing::run({fixture("engines/without_xsave"), ripwalk_path(), "run", "--skip", "folded_*",
                    "--format", "jsonl", "-o", "-", fixture("engines/" + GetParam())});
  const Json call = call_of("folded_half", Trace::parse(outcome.out));
  EXPECT_EQ(std::bit_cast<double>(call["args"][0].hex()), 3);
  EXPECT_EQ(std::bit_cast<double>(call["result"].hex()), 1.5);
}

INSTANTIATE_TEST_SUITE_P(Programs, Conventions, ::testing::Values("conventions", "conventions32"));

}  // namespace
}  // namespace ripwalk::testing
