// Every view and question sees the same calls in programs that switch stacks or use thunks.
#include <gmock/gmock.h>

#include <map>

#include "tests/end_to_end/query/saved_trace.h"

namespace ripwalk::testing {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;
using ::testing::Pair;

std::map<std::string, int64_t> calls_in(const SavedTrace& trace) {
  std::map<std::string, int64_t> calls;
  const Json functions = trace.json("stats")["functions"];
  for (const std::string& name : functions.keys()) calls[name] = functions[name]["calls"].number();
  return calls;
}

size_t last_step_in(const Trace& trace, std::string_view function) {
  size_t step = trace.steps.size() - 1;
  while (function_in(trace.steps.at(step)) != function) --step;
  return step;
}

class Coroutines : public ::testing::Test {
 protected:
  const SavedTrace trace{{}, {fixture("stacks/coroutines")}};
};

TEST_F(Coroutines, EachCallCountsOnce) {
  EXPECT_THAT(
      calls_in(trace),
      IsSupersetOf({Pair("main", 1), Pair("resume", 8), Pair("count_up", 1), Pair("count_down", 1),
                    Pair("descend", 2), Pair("delegate", 1), Pair("hand_over", 5)}));
}

TEST_F(Coroutines, LocalsKeepTheirNamesAndOrigins) {
  const std::string step = std::to_string(last_step_in(trace, "count_up") - 2);
  EXPECT_THAT(trace.text("why", {step, "counter"}), HasSubstr("counter = 41"));
  EXPECT_THAT(trace.text("why", {std::to_string(last_step_in(trace, "delegate") - 2), "share"}),
              HasSubstr("share = 7"));
  EXPECT_THAT(functions_in(trace.json("state", {step})["backtrace"].items()),
              ElementsAre("count_up"));
}

TEST_F(Coroutines, AFlameGraphHasARootForEach) {
  Words stacks;
  for (const std::string& line : lines_of(trace.text("show", {"--format", "folded"})))
    stacks.push_back(line.substr(0, line.rfind(' ')));
  EXPECT_THAT(stacks, IsSupersetOf({"main;resume", "count_up;hand_over", "delegate;hand_over",
                                    "count_down;descend;descend;hand_over"}));
  EXPECT_THAT(stacks, Each(Not(HasSubstr("resume;"))));
}

TEST_F(Coroutines, SlicesNestOnEachTrack) {
  std::map<int64_t, Words> open;
  const Json timeline = Json::parse(trace.text("show", {"--format", "perfetto"}));
  for (const Json& event : timeline["traceEvents"].items()) {
    Words& slices = open[event["tid"].number()];
    if (event["ph"].text() == "B") slices.push_back(event["name"].text());
    if (event["ph"].text() != "E") continue;
    ASSERT_EQ(slices.at(slices.size() - 1), event["name"].text());
    slices.pop_back();
  }
  EXPECT_EQ(open.size(), 4U);
}

TEST_F(Coroutines, AChosenFunctionKeepsItsCalleesAcrossSwitches) {
  const Trace chosen = trace.show({"--function", "count_down"});
  EXPECT_EQ(chosen.steps_in("descend").size(), trace.steps_in("descend").size());
  EXPECT_THAT(functions_in(chosen.steps), Not(Contains("resume")));
}

TEST_F(Coroutines, TheTextSaysWhichStackRuns) {
  const std::string text = trace.text("show");
  EXPECT_THAT(text, HasSubstr("stack 2\n      │ count_up()\n"));
  EXPECT_THAT(text, HasSubstr("hand_over(index=0, value=41)  called from count_up"));
}

TEST(CoroutineScope, AFunctionIsTracedUntilItReturnsOnItsOwnStack) {
  const TracedRun run = trace({"--function", "count_up"}, {fixture("stacks/coroutines")});
  EXPECT_EQ(run.steps.back()["asm"].text(), "ret");
  EXPECT_EQ(function_in(run.steps.back()), "count_up");
}

TEST(Switches, HaveTheSameDepthsUnderBothEngines) {
  for (const char* program : {"stacks/coroutines", "stacks/fibers", "stacks/thunks"}) {
    const auto depths = [&](const char* engine) {
      std::vector<int64_t> all;
      for (const Json& step : trace({"--libs", "--engine", engine}, {fixture(program)}).steps)
        all.push_back(step["depth"].number());
      return all;
    };
    EXPECT_EQ(depths("burst"), depths("step")) << program;
  }
}

TEST(Lookalikes, AreNoSwitchOfStacks) {
  for (const char* program : {"stacks/lookalikes", "stacks/lookalikes32"})
    for (const char* way : {"escape", "borrow", "overflow", "exec"}) {
      SCOPED_TRACE(std::string(program) + ' ' + way);
      const SavedTrace trace({"-f"}, {fixture(program), way});
      EXPECT_THAT(trace.text("show"), Not(HasSubstr("─ stack ")));
      EXPECT_THAT(trace.text("show", {"--format", "perfetto"}), Not(HasSubstr("coroutine")));
      for (const Json& step : trace.steps_in("main")) ASSERT_EQ(step["depth"].number(), 0);
      for (const Json& step : trace.steps_in("escape")) ASSERT_EQ(step["depth"].number(), 1);
    }
}

TEST(Lookalikes, EndTheScopeWhereTheyEnd) {
  const TracedRun borrowed =
      trace({"--function", "borrow"}, {fixture("stacks/lookalikes"), "borrow"});
  EXPECT_EQ(borrowed.steps.size(), 7U);
  const TracedRun skipped =
      trace({"--skip", "interrupted"}, {fixture("stacks/lookalikes32"), "escape"});
  EXPECT_THAT(functions_in(skipped.steps), Contains("after"));
}

TEST(Goroutines, EachCallCountsOnce) {
  EXPECT_THAT(calls_in(SavedTrace({}, {fixture("stacks/goroutines")})),
              IsSupersetOf({Pair("main.main", 1), Pair("main.collect", 5), Pair("main.climb", 1),
                            Pair("main.count", 1), Pair("main.descend", 25)}));
}

TEST(Thunks, ACallMadeByRetHasItsArgumentsAndResult) {
  const SavedTrace trace({}, {fixture("stacks/thunks")});
  EXPECT_THAT(trace.text("show"), HasSubstr("atoi(\"4\") = 4"));
  EXPECT_THAT(trace.text("show"), HasSubstr("pass_on(n=4)  called from main"));
  EXPECT_THAT(calls_in(trace), IsSupersetOf({Pair("pass_on", 1), Pair("increment", 1)}));
}

TEST(Thunks, AreNoDifferenceBetweenBuilds) {
  const Outcome same = run_ripwalk({"diff", "--level", "calls", "--run", fixture("stacks/thunks"),
                                    fixture("stacks/thunks_clang")});
  EXPECT_EQ(same.status, 0) << same.out << same.err;
}

}  // namespace
}  // namespace ripwalk::testing
