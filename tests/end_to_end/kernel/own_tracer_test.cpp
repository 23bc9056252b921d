// A program built with a sanitizer traces itself as it exits, to look for leaks.
#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

struct LeakCheck : EngineTest {
  static TracedRun expect_native_outcome(const Words& options, const Words& command) {
    SCOPED_TRACE(::testing::PrintToString(options + command));
    const Outcome native = run(command, {.environment = Words{}});
    TracedRun run = traced(options, command);
    EXPECT_EQ(run.status, native.status) << run.err;
    EXPECT_EQ(run.out, native.out);
    EXPECT_EQ(run.end()["exit_code"].number(), native.status);
    return run;
  }

  const std::string leaky = fixture("kernel/leaky");
};

TEST_P(LeakCheck, PassesAfterTheTrace) {
  for (const std::string& program : {leaky, fixture("kernel/leaky_stripped")}) {
    const TracedRun run = expect_native_outcome({}, {program, "keep", "return"});
    EXPECT_EQ(run.status, 7);
    EXPECT_EQ(run.end()["reason"].text(), "exit");
    EXPECT_EQ(run.of_type("exit").back()["exit_code"].number(), 7);
  }
  expect_native_outcome({"--all", "--max-steps", "5"}, {"/usr/bin/env", leaky, "keep", "return"});
}

TEST_P(LeakCheck, FindsTheLeakAndNoOther) {
  EXPECT_THAT(expect_native_outcome({}, {leaky, "leak", "return"}).err,
              HasSubstr("1234 byte(s) leaked in 1 allocation(s)"));
}

TEST_P(LeakCheck, EndsATraceThatIsStillGoing) {
  for (const Words& options : {Words{}, Words{"--function", "main"}}) {
    const TracedRun run = expect_native_outcome(options, {leaky, "keep", "exit"});
    EXPECT_EQ(run.end()["reason"].text(), "released");
    EXPECT_THAT(run.err, HasSubstr("trace itself"));
  }
}

TEST_P(LeakCheck, PassesInAFollowedChild) {
  const Words shell = {"/bin/sh", "-c", "$0 keep exit; echo $?; $0 keep return; exit $?", leaky};
  EXPECT_EQ(expect_native_outcome({"-f", "--function", "hold"}, shell).out, "done\n7\ndone\n");
}

INSTANTIATE_FOR_EACH_ENGINE(LeakCheck);

TEST(LeakCheckInANamespace, LeavesTheStatusKnown) {
  const TracedRun run = trace({"--deterministic"}, {fixture("kernel/leaky"), "keep", "return"});
  EXPECT_EQ(run.status, 7) << run.err;
  EXPECT_EQ(run.out, "done\n");
}

TEST(AnIgnoredSigchld, LosesNoStatusAndIsInherited) {
  const Words ignoring = {"/usr/bin/env", "--ignore-signal=CHLD"};
  const Words show_ignored = {"/bin/grep", "SigIgn", "/proc/self/status"};
  for (const Words& options : {Words{}, Words{"--deterministic"}}) {
    const Words ripwalk = ignoring + Words{ripwalk_path(), "run", "-o", "/dev/null"} + options;
    EXPECT_EQ(run(ripwalk + Words{fixture("kernel/leaky"), "keep", "return"}).status, 7);
    EXPECT_EQ(run(ripwalk + Words{"--max-steps", "1"} + show_ignored).out,
              run(ignoring + show_ignored).out);
  }
}

TEST(LeakCheckInBothRuns, IsNoDifference) {
  const std::string command = fixture("kernel/leaky") + " keep exit";
  const Outcome outcome =
      run_ripwalk({"diff", "--level", "control", "--function", "main", "--run", command, command});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("began to trace itself"));
}

}  // namespace
}  // namespace ripwalk::testing
