// When bursts are used, and that the program can't tell.
#include <sys/syscall.h>

#include "tests/end_to_end/engines/comparison.h"

namespace ripwalk::testing {
namespace {

Outcome trace_work(const Words& options, const std::string& rounds) {
  const TempFolder folder;
  return trace_to(folder / "t.jsonl", options, {fixture("engines/interrupted"), rounds, "0"});
}

TEST(Auto, GoesOverToBurstsAfterTenThousandInstructions) {
  const Summary summary = Summary::of(trace_work({}, "2000"));
  EXPECT_GT(summary.executed, 50'000);
  EXPECT_GE(summary.stepped, 10'000);
  EXPECT_LT(summary.stepped, 10'100);
}

TEST(Bursts, BridgeTheGapsBetweenCloseCallsOfAFunction) {
  const auto trace_with = [](const std::string& engine) {
    return trace({"--engine", engine, "--function", "work_leaf"},
                 {fixture("engines/interrupted"), "200", "0"});
  };
  const TracedRun stepped = trace_with("step");
  const TracedRun burst = trace_with("burst");
  EXPECT_EQ(burst.of_type("state").size(), 200U);
  EXPECT_EQ(column(burst.steps, "rip"), column(stepped.steps, "rip"));
  EXPECT_GT(Summary::of(burst).executed, 2 * burst.steps.size());
}

TEST(Bursts, GiveWayToBacktraces) {
  const Outcome outcome = trace_work({"--engine", "burst", "--backtrace"}, "1");
  EXPECT_THAT(outcome.err, HasSubstr("all of them single-stepped; no bursts: --backtrace"));
}

TEST(Bursts, LeaveNothingForTheProgramToSee) {
  const Outcome outcome = expect_undisturbed({"--all"}, {fixture("engines/onlooker")});
  EXPECT_THAT(outcome.out, StartsWith("foreign mapping: 0, in a child: 0"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("no bursts")));
}

TEST(Bursts, EndWhenTheProgramLimitsItsAddressSpace) {
  const Outcome outcome = expect_undisturbed({}, {fixture("engines/onlooker"), "limit"});
  EXPECT_EQ(outcome.out, "went on\n");
  EXPECT_THAT(outcome.err, HasSubstr("address-space limit"));
}

TEST(Bursts, EndWhenTheProgramSetsASeccompFilter) {
  const Outcome outcome = expect_undisturbed({}, {fixture("engines/onlooker"), "filter"});
  EXPECT_EQ(outcome.out, "went on\n");
  EXPECT_THAT(outcome.err, HasSubstr("seccomp"));
}

Outcome trace_in_container(const std::string& fatal_call) {
  return run({fixture("engines/container"), fatal_call, ripwalk_path(), "run", "--engine", "burst",
              "-o", "/dev/null", fixture("engines/onlooker"), "nothing"});
}

TEST(Bursts, WorkUnderAFilterThatRipwalkHasToo) {
  const Outcome outcome = trace_in_container(std::to_string(SYS_reboot));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_LT(10 * Summary::of(outcome).stepped, Summary::of(outcome).executed);
}

TEST(Bursts, AreNotTriedWhereThatFilterWouldKill) {
  const Outcome outcome = trace_in_container(std::to_string(SYS_memfd_create));
  EXPECT_THAT(outcome.err, HasSubstr("seccomp"));
  EXPECT_EQ(outcome.status, 0);
}

}  // namespace
}  // namespace ripwalk::testing
