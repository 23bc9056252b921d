#include <algorithm>

#include "tests/end_to_end/query/saved_trace.h"

namespace ripwalk::testing {
namespace {

std::vector<Json> steps_where(const Trace& trace, const auto& is_wanted) {
  std::vector<Json> steps;
  std::ranges::copy_if(trace.steps, std::back_inserter(steps), is_wanted);
  return steps;
}

bool has_access(const Json& step, const std::string& field, const std::string& value) {
  return std::ranges::any_of(Words{"reads", "writes"}, [&](const std::string& kind) {
    return step.has(kind) && std::ranges::count(column(step[kind].items(), field), value) > 0;
  });
}

TEST(Show, WritesTheLiveTextAndTheSameRecords) {
  for (const Words& options : {Words{}, Words{"--syntax", "att", "--explain"}}) {
    const Words program = {fixture("walkthroughs/decision"), "12"};
    const SavedTrace trace({}, program);
    const std::string live = trace.folder / "live.txt";
    run_ripwalk(Words{"run", "-o", live} + options + program, {.environment = Words{}});
    EXPECT_EQ(trace.text("show", options), read_file(live));
    EXPECT_EQ(trace.text("show", {"--format", "jsonl"}), read_file(trace.path()));
  }
}

TEST(Show, KeepsTheNumbersAndTheStateOfARange) {
  const SavedTrace trace({}, {fixture("query/profile")});
  const Trace part = trace.show({"--steps", "1000..1019"});
  EXPECT_EQ(part.steps, std::vector(&trace.steps[1000], &trace.steps[1020]));
  EXPECT_EQ(part.of_type("state").at(0)["dropped"].number(), 1000);
  EXPECT_EQ(part.end()["steps"].number(), 20);
  EXPECT_THAT(trace.text("show", {"--steps", "1000..1019"}),
              AllOf(HasSubstr("1019 "), Not(HasSubstr("1020 "))));

  const std::string path = trace.folder / "part.jsonl";
  trace.text("show", {"--steps", "1000..1019", "-o", path});
  const Json there = Json::parse(run_ripwalk({"state", path, "10", "--format", "json"}).out);
  const Json here = trace.json("state", {"1010"});
  EXPECT_EQ(there["regs"], here["regs"]);
  EXPECT_EQ(there["backtrace"], here["backtrace"]);
  for (const Json& slot : here["stack"].items())
    if (!slot.has("red_zone")) {
      EXPECT_THAT(there["stack"].items(), Contains(slot));
    }
}

TEST(Show, ChoosesAFunctionWithItsCallees) {
  const SavedTrace trace({}, {fixture("query/profile")});
  EXPECT_EQ(trace.show({"--function", "sort"}).steps, steps_where(trace, [](const Json& step) {
              return function_in(step) == "sort" || function_in(step) == "compare";
            }));
  EXPECT_EQ(trace.show({"--function", "compare"}).steps, trace.steps_in("compare"));
  EXPECT_THAT(column(trace.show({"--function", "digits"}).of_type("folded"), "function"),
              ElementsAre("snprintf"));
  EXPECT_EQ(SavedTrace({}, {fixture("walkthroughs/call")})
                .show({"--function", "return_zero"})
                .steps.size(),
            5U);
}

TEST(Show, TakesTheFunctionNamesThatRunTakes) {
  const SavedTrace trace({}, {fixture("symbols/names")});
  const auto first_loc = [&](const std::string& name) {
    return trace.show({"--function", name}).steps.at(0)["loc"].text();
  };
  EXPECT_EQ(first_loc("area(const Shape &shape, const char *why)"),
            "geometry::area(geometry::Shape const&, char const*)+0x0");
  EXPECT_EQ(first_loc("largest<double>"), "double geometry::largest<double>(double, double)+0x0");
  EXPECT_EQ(first_loc("count_calls"), "(anonymous namespace)::count_calls()+0x0");
  EXPECT_EQ(trace.ask("show", {"--function", "area(long)"}).status, 2);
}

TEST(Show, ChoosesStepsByWhatTheyTouch) {
  const SavedTrace trace({}, {fixture("query/profile")});
  const auto touches =
      steps_where(trace, [](const Json& step) { return has_access(step, "var", "total"); });
  ASSERT_GE(touches.size(), 10U);
  EXPECT_EQ(trace.show({"--variable", "total"}).steps, touches);
  EXPECT_EQ(trace.show({"--address", touches[0]["writes"][0]["addr"].text()}).steps, touches);
  EXPECT_EQ(trace.show({"--register", "rbx"}).steps, steps_where(trace, [](const Json& step) {
              return step["asm"].text().find("bx") != std::string::npos;
            }));
}

TEST(Show, ChoosesAThread) {
  const SavedTrace trace({}, {fixture("query/origins"), "from_a_thread"});
  EXPECT_EQ(trace.show({"--thread", "2"}).steps, trace.steps_in("in_thread"));
}

TEST(Show, AddsBacktraces) {
  const Trace shown = SavedTrace({}, {fixture("walkthroughs/call")}).show({"--backtrace"});
  for (const Json& step : shown.steps_in("return_zero()"))
    EXPECT_EQ(step["backtrace"][1]["loc"].text(), "main+0x9");
  EXPECT_EQ(shown.steps.size(), 11U);
}

TEST(Show, TakesATraceFilteredDownToSomeLines) {
  const SavedTrace trace({}, {fixture("query/profile")});
  for (const char* format : {"text", "jsonl", "perfetto", "tenet", "folded", "callgrind"}) {
    const Outcome outcome = run_shell("awk 'NR % 7 == 0' " + trace.path() +
                                      " | ripwalk show - --function fib --format " + format);
    EXPECT_EQ(outcome.status, 0) << format << ": " << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr(format == std::string("tenet") ? "rip=" : "fib"));
  }
}

TEST(Show, SaysWhatWouldBeValid) {
  const SavedTrace trace({}, {fixture("walkthroughs/call")});
  expect_refusal(trace.ask("show", {"--steps", "11.."}), 2, {"0 to 10"});
  expect_refusal(trace.ask("show", {"--steps", "5..2"}), 2, {"100..200"});
  expect_refusal(trace.ask("show", {"--register", "rxa"}), 2, {"rxa", "rax"});
  expect_refusal(trace.ask("show", {"--thread", "3"}), 2, {"thread 3"});
  expect_refusal(trace.ask("show", {"--function", "absent"}), 2, {"ripwalk stats"});
  expect_refusal(trace.ask("show", {"-o", trace.path()}), 2, {"t.jsonl"});
}

TEST(Last, NamesTheFoldedCallThatAThreadWaitsIn) {
  const SavedTrace last({"--last", "2"}, {fixture("run/crash"), "thread"});
  EXPECT_EQ(last.of_type("state").at(0)["backtrace"][0]["loc"].text(), "pthread_join@plt+0x0");
}

TEST(Last, KeepsTheEndOfTheTraceAndTheStateBeforeIt) {
  const SavedTrace whole({}, {fixture("query/null")});
  const SavedTrace last({"--last", "700"}, {fixture("query/null")});
  const size_t dropped = whole.steps.size() - 700;
  EXPECT_EQ(last.steps, std::vector(whole.steps.begin() + dropped, whole.steps.end()));
  EXPECT_EQ(last.of_type("state").at(0)["dropped"].number(), dropped);
  EXPECT_EQ(last.end()["steps"].number(), 700);
  const Json there = last.json("state", {"0"});
  const Json here = whole.json("state", {std::to_string(dropped)});
  EXPECT_EQ(there["backtrace"], here["backtrace"]);
  for (const char* reg : {"rip", "rsp", "rbp", "rax", "rflags"})
    EXPECT_EQ(there["regs"][reg], here["regs"][reg]);
}

}  // namespace
}  // namespace ripwalk::testing
