#include <gmock/gmock.h>

#include "tests/support/process.h"

namespace ripwalk::testing {
namespace {

using ::testing::HasSubstr;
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

}  // namespace
}  // namespace ripwalk::testing
