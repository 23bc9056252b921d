// The step engine defines a right trace, and bursts must give the same bytes.
#include <cstdlib>

#include "tests/end_to_end/engines/comparison.h"

namespace ripwalk::testing {
namespace {

// RIPWALK_SEEDS=100 tries more of them.
int seed_count() {
  const char* const wanted = std::getenv("RIPWALK_SEEDS");
  return wanted ? std::stoi(wanted) : 4;
}

class RandomCode : public ::testing::TestWithParam<int> {};

TEST_P(RandomCode, GivesTheSameTraceAndRunsAsItDoesNatively) {
  const TempFolder folder;
  const Outcome made =
      run({fixture("engines/make_random_code"), std::to_string(GetParam()), "2000"});
  ASSERT_EQ(made.status, 0);
  write_file(folder / "code", made.out);
  Words command = {fixture("engines/run_random_code"), folder / "code"};
  if (GetParam() % 2 == 1) command.push_back("writable");

  expect_engines_agree({"--all"}, command);
  EXPECT_THAT(expect_undisturbed({"--all"}, command).out, StartsWith("faults="));
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomCode, ::testing::Range(0, seed_count()));

TEST(Engines, AgreeOnADynamicProgramFromItsFirstInstruction) {
  expect_engines_agree({"--all"}, {"sha256sum", source_path("cmake/layers.cmake")});
}

TEST(Engines, AgreeOnCodeThatChanges) {
  expect_engines_agree({"--all"}, {fixture("engines/changing_code")});
  EXPECT_EQ(expect_undisturbed({}, {fixture("engines/changing_code")}).out, "5555555610\n");
}

// From its second time on, a burst runs right into a call.
TEST(Engines, AgreeOnSystemCallsThatComeAgain) {
  const Words command = {fixture("engines/calling"), "20"};
  expect_engines_agree({"--all"}, command);
  expect_engines_agree({"--skip", "dup2"}, command);
  expect_engines_agree({"--libs", "--max-steps", "555"}, command);
}

TEST(Engines, AgreeAfterTheCodeCacheHasBeenFull) {
  expect_engines_agree({"--all"}, {fixture("engines/changing_code"), "fill"});
}

TEST(Engines, AgreeOnAGatherThatFaultsHalfway) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this CPU has no gathers";
  expect_engines_agree({"--all"}, {fixture("engines/gather_fault")});
  EXPECT_EQ(expect_undisturbed({"--all"}, {fixture("engines/gather_fault")}).out, "1234\n");
}

// The bitmap is in each signal frame, and so in the `state` of each handler.
TEST(Deterministic, RegistersThatHoldOnlyZerosNeverCountAsInUse) {
  if (!__builtin_cpu_supports("avx")) GTEST_SKIP() << "this CPU has no upper halves";
  const Outcome outcome =
      run_ripwalk({"run", "--deterministic", "--engine", "burst", "--format", "jsonl", "-o",
                   "/dev/null", fixture("engines/unused_state")});
  EXPECT_EQ(outcome.out, "xsave 0, frame 0\n");
}

TEST(Engines, EndSlicesAtTheSameInstruction) {
  expect_engines_agree({}, {fixture("engines/turns")});
}

TEST(Engines, AgreeAcrossVforkAndExec) {
  expect_engines_agree({"-f", "--all"},
                       {"sh", "-c", fixture("engines/changing_code") + "; exit 3"});
}

class Scopes : public ::testing::TestWithParam<Words> {};

TEST_P(Scopes, AreTheSameUnderBothEngines) {
  expect_engines_agree(GetParam(), {fixture("engines/interrupted"), "100", "0"});
}

INSTANTIATE_TEST_SUITE_P(Options, Scopes,
                         ::testing::Values(Words{"--max-steps", "1234"}, Words{"--last", "777"},
                                           Words{"--skip", "work*"},
                                           Words{"--function", "work_leaf"},
                                           Words{"--function", "strlen"},
                                           Words{"--from", "work_leaf", "--to", "printf"}));

// Each lands somewhere inside an instruction's copy.
TEST(Signals, LeaveNoMarkOnTheStepsAroundThem) {
  const TempFolder folder;
  const auto work_with = [&](const std::string& timer) {
    const std::string path = folder / (timer + ".jsonl");
    const Outcome outcome = trace_to(path, {"--engine", "burst", "--deterministic"},
                                     {fixture("engines/interrupted"), "10000", timer});
    EXPECT_EQ(outcome.status, timer == "0") << outcome.err;
    // A signal may split a gather in two.
    return run({"sed", "-n", R"(/gather/d; /^{"type":"insn".*"loc":"work/p)", path}).out;
  };
  const std::string undisturbed = work_with("0");
  ASSERT_FALSE(undisturbed.empty());
  expect_same_text(undisturbed, work_with("1"));
}

TEST(Signals, LeaveSystemCallsAlone) {
  expect_undisturbed({}, {fixture("engines/calling"), "5000", "timer"});
}

// Folded, it is quick enough for hundreds of them to land there.
TEST(Signals, LeaveTheResultAlone) {
  expect_undisturbed({"--skip", "work"}, {fixture("engines/interrupted"), "300000", "1"});
}

}  // namespace
}  // namespace ripwalk::testing
