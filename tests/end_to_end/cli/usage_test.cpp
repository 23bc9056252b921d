#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

using ::testing::MatchesRegex;

TEST(Usage, PrintsItsVersion) {
  const Outcome outcome = run_ripwalk({"--version"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, MatchesRegex("ripwalk [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST(Usage, AnUnknownCommandPointsToHelp) {
  const Outcome outcome = run_ripwalk({"stroll"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("'stroll' is not a command; see 'ripwalk --help'"));
}

TEST(Usage, ANumberIsDecimalWhateverItsFirstDigit) {
  for (const char* const ten : {"10", "010"})
    EXPECT_EQ(trace({"--max-steps", ten}, {fixture("walkthroughs/sum")}).steps.size(), 10) << ten;
}

TEST(Usage, WhatIsNoNumberIsRefused) {
  const std::string program = fixture("walkthroughs/call");
  for (const char* const steps : {"", "1e3", "0x10", "18446744073709551616"})
    expect_refusal(run_ripwalk({"run", "--max-steps", steps, program}), 125, {"--max-steps"});
  for (const char* const seconds : {"", "nan", "inf", "-1", "2s"})
    expect_refusal(run_ripwalk({"run", "--duration", seconds, program}), 125, {"--duration"});
}

}  // namespace
}  // namespace ripwalk::testing
