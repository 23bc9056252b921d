// Each scope option, under each engine.
#include <algorithm>
#include <set>

#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

using Names = std::set<std::string>;

Names names_in(const Trace& trace) {
  const Words functions = functions_in(trace.steps);
  return {functions.begin(), functions.end()};
}

int64_t calls_of(const std::string& function, const Trace& trace) {
  return std::ranges::count(column(trace.steps, "loc"), function + "+0x0");
}

Json folded_call(const std::string& function, const Trace& trace) {
  for (const Json& folded : trace.of_type("folded"))
    if (folded["function"].text() == function) return folded;
  return {};
}

struct Scope : EngineTest {
  // Whatever is traced of it, the program runs to its end.
  static TracedRun scoped(const Words& options, const std::string& program = "scopes") {
    TracedRun run = traced(options, {fixture("run/" + program)});
    EXPECT_EQ(run.out, "18\n");
    EXPECT_EQ(run.status, 3) << run.err;
    EXPECT_EQ(run.end()["steps"].number(), static_cast<int64_t>(run.steps.size()));
    return run;
  }
};

TEST_P(Scope, ByDefaultLibraryCallsAreFoldedAndCallbacksTraced) {
  const TracedRun run = scoped({});
  EXPECT_EQ(run.steps.at(0)["loc"].text(), "main+0x0");
  EXPECT_EQ(run.steps.back()["asm"].text(), "ret");
  EXPECT_EQ(function_in(run.steps.back()), "main");
  EXPECT_GE(calls_of("compare", run), 2);
  const Json printing = folded_call("printf", run);
  EXPECT_EQ(printing["strings"][0].text(), "%d\n");
  EXPECT_EQ(printing["args"][1].hex(), 18U);
  EXPECT_EQ(printing["result"].hex(), 3U);
  EXPECT_EQ(folded_call("strlen", run)["result"].hex(), 4U);
}

TEST_P(Scope, FoldedCountsAddUpToWhatLibsShows) {
  const TracedRun folded = scoped({});
  size_t count = folded.steps.size();
  for (const Json& stretch : folded.of_type("folded")) count += stretch["count"].number();
  const TracedRun whole = scoped({"--libs"});
  EXPECT_EQ(whole.steps.size(), count);
  EXPECT_THAT(whole.of_type("folded"), IsEmpty());
}

TEST_P(Scope, AStrippedProgramStartsAtMain) {
  EXPECT_EQ(column(scoped({}, "scopes_stripped").steps, "rip"), column(scoped({}).steps, "rip"));
}

TEST_P(Scope, AStaticProgramFoldsOnlyWhatItIsToldTo) {
  EXPECT_THAT(scoped({}, "scopes_static").of_type("folded"), IsEmpty());
  EXPECT_TRUE(folded_call("printf", scoped({"--skip", "printf"}, "scopes_static")).present());
}

TEST_P(Scope, WithoutMainItStartsAtTheEntryPoint) {
  const TracedRun run = traced({}, {fixture("run/no_main")});
  EXPECT_EQ(run.status, 6);
  EXPECT_THAT(column(run.steps, "asm"), ElementsAre("mov eax,0x3c", "mov edi,0x6", "syscall"));
}

TEST_P(Scope, FunctionTracesEachCallWithItsCallees) {
  const TracedRun run = scoped({"--function", "add_square"});
  EXPECT_EQ(names_in(run), (Names{"add_square", "square"}));
  EXPECT_EQ(calls_of("add_square", run), 3);
  EXPECT_EQ(run.of_type("state").size(), 3U);
}

TEST_P(Scope, MoreFunctionsThanDebugRegistersCanBeChosen) {
  const Names chosen = {"add_square", "compare", "frame_dummy", "measure", "square", "_init"};
  Words options;
  for (const std::string& function : chosen) options = options + Words{"--function", function};
  const TracedRun run = scoped(options);
  EXPECT_THAT(names_in(run), AllOf(IsSupersetOf(chosen), Not(Contains("main"))));
  EXPECT_EQ(calls_of("square", run), 3);
}

TEST_P(Scope, LibsOpensAFunctionsLibraryCallees) {
  EXPECT_TRUE(folded_call("strlen", scoped({"--function", "measure"})).present());
  EXPECT_THAT(scoped({"--function", "measure", "--libs"}).of_type("folded"), IsEmpty());
}

TEST_P(Scope, AnIfuncNameMeansTheChosenImplementation) {
  const TracedRun run = scoped({"--function", "strlen"});
  EXPECT_TRUE(std::ranges::any_of(run.steps, [](const Json& step) {
    return step["reads"][0]["size"].present() && step["reads"][0]["size"].number() >= 16;
  }));
}

TEST_P(Scope, AFunctionMayBeInALibraryThatIsLoadedLate) {
  const TracedRun run =
      traced({"--function", "plugin_triple"}, {fixture("run/scopes"), fixture("run/libplugin.so")});
  EXPECT_EQ(run.out, "54\n");
  EXPECT_EQ(names_in(run), Names{"plugin_triple"});
  EXPECT_EQ(run.steps.at(0)["src"].text(), "plugin.c:2");
}

TEST_P(Scope, FromTakesEachKindOfLocation) {
  const Json step = scoped({}).step_at("measure+0x4");
  for (const std::string& location : {std::string("measure+0x4"), step["rip"].text()})
    EXPECT_EQ(scoped({"--from", location}).steps.at(0)["rip"], step["rip"]) << location;
  for (const std::string& location : {std::string("measure"), step["src"].text()})
    EXPECT_EQ(function_in(scoped({"--from", location}).steps.at(0)), "measure") << location;
}

TEST_P(Scope, ToEndsTheTrace) {
  const TracedRun run = scoped({"--from", "square", "--to", "measure"});
  EXPECT_EQ(run.end()["reason"].text(), "to");
  EXPECT_EQ(calls_of("square", run), 3);
  EXPECT_LE(run.steps_in("measure").size(), 1U);
}

TEST_P(Scope, SkipFoldsWhatMatches) {
  const TracedRun run = scoped({"--skip", "add_*"});
  EXPECT_THAT(names_in(run), Not(Contains("add_square")));
  EXPECT_EQ(std::ranges::count(column(run.of_type("folded"), "function"), "add_square"), 3);
}

TEST_P(Scope, MaxStepsGivesTheStartOfTheWholeTrace) {
  const TracedRun run = scoped({"--max-steps", "25"});
  Words whole = column(scoped({}).steps, "rip");
  whole.resize(25);
  EXPECT_EQ(column(run.steps, "rip"), whole);
  EXPECT_EQ(run.end()["reason"].text(), "max_steps");
}

TEST_P(Scope, LastGivesTheEndOfTheWholeTrace) {
  const TracedRun run = scoped({"--last", "25"});
  const Words whole = column(scoped({}).steps, "rip");
  EXPECT_EQ(column(run.steps, "rip"), Words(whole.end() - 25, whole.end()));
  EXPECT_EQ(run.of_type("state").at(0)["dropped"].number(),
            static_cast<int64_t>(whole.size() - 25));
}

TEST_P(Scope, DurationEndsTheTraceOfABlockedProgram) {
  const TempFolder folder;
  Process ripwalk({ripwalk_path(), "run", "--engine", GetParam(), "--duration", "0.1", "-o",
                   folder / "t.jsonl", fixture("run/streams")},
                  {.piped_input = true});
  ripwalk.wait_for_err("ready");
  usleep(500000);
  ripwalk.send("still here");
  ripwalk.close_input();
  EXPECT_EQ(ripwalk.wait().out, "still here");
  EXPECT_EQ(ripwalk.wait().status, 42);
  EXPECT_EQ(Trace::read(folder / "t.jsonl").end()["reason"].text(), "duration");
}

TEST_P(Scope, AddressesAreRandomOnlyOnRequest) {
  const auto first_rsp = [](const Words& options) {
    return scoped(options + Words{"--max-steps", "1"}).steps.at(0)["regs"]["rsp"];
  };
  if (run({"setarch", "-R", "true"}).status != 0 ||
      read_file("/proc/sys/kernel/randomize_va_space") == "0\n")
    GTEST_SKIP() << "address randomisation can't be switched here";
  EXPECT_EQ(first_rsp({}), first_rsp({}));
  EXPECT_NE(first_rsp({"--aslr"}), first_rsp({"--aslr"}));
}

TEST_P(Scope, DepthIsRightAfterJumpsThrowsTailCallsAndSignals) {
  for (const Words& options : {Words{}, Words{"--libs"}}) {
    const TracedRun run = traced(options, {fixture("run/unwinding")});
    EXPECT_EQ(calls_of("landed", run), 5);
    for (const Json& step : run.steps_in("landed")) EXPECT_EQ(step["depth"].number(), 1) << step;
    EXPECT_EQ(run.steps.back()["depth"].number(), 0);
  }
}

TEST_P(Scope, AFoldedCallBelongsToTheFileThatDefinesItWhereverItEnds) {
  const TracedRun run = traced({}, {fixture("run/unwinding")});
  for (const char* const function : {"__cxa_throw", "__cxa_end_catch"})
    EXPECT_THAT(folded_call(function, run)["module"].text(), ::testing::StartsWith("libstdc++"));
  EXPECT_EQ(folded_call("raise", run)["module"].text(), "libc.so.6");
}

INSTANTIATE_FOR_EACH_ENGINE(Scope);

}  // namespace
}  // namespace ripwalk::testing
