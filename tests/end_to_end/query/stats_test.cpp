#include <map>

#include "tests/end_to_end/query/saved_trace.h"

namespace ripwalk::testing {
namespace {

TEST(Stats, OfTheGccDriverAreWithinHalfAPercentOfObjdumps) {
  const Outcome objdump = run_shell(
      "objdump -d -M intel --no-show-raw-insn $(command -v gcc) | cut -s -f2 |"
      "sed -E 's/^(notrack|bnd) //; s/ .*//'");
  std::map<std::string, double> expected;
  const Words mnemonics = lines_of(objdump.out);
  for (const std::string& mnemonic : mnemonics) ++expected[mnemonic];
  ASSERT_GT(mnemonics.size(), 100000U) << objdump.err;

  const Json stats = Json::parse(run_shell("ripwalk stats --format json $(command -v gcc)").out);
  EXPECT_NEAR(stats["instructions"].number(), mnemonics.size(), mnemonics.size() * 0.005);
  for (const char* name :
       {"mov", "call", "lea", "cmp", "je", "jne", "jmp", "test", "add", "push", "pop", "xor"})
    EXPECT_NEAR(stats["mnemonics"][name].number(), expected[name], expected[name] * 0.005) << name;
}

TEST(Stats, CountWhatTheCallWalkthroughRuns) {
  const Json stats = SavedTrace({}, {fixture("walkthroughs/call")}).json("stats");
  EXPECT_EQ(stats["instructions"].number(), 11);
  EXPECT_EQ(stats["mnemonics"],
            Json::parse(R"({"mov":3,"push":2,"pop":2,"ret":2,"call":1,"nop":1})"));
  EXPECT_EQ(stats["registers"], Json::parse(R"({"rbp":6,"rsp":2,"eax":1})"));
  EXPECT_EQ(stats["functions"]["main"], Json::parse(R"({"self":6,"total":11,"calls":1})"));
  EXPECT_EQ(stats["functions"]["return_zero()"], Json::parse(R"({"self":5,"total":5,"calls":1})"));
}

TEST(Stats, CountRecursionCallbacksBranchesAndSystemCalls) {
  const SavedTrace trace({}, {fixture("query/profile")});
  const Json stats = trace.json("stats");
  const Json functions = stats["functions"];
  EXPECT_EQ(functions["fib"]["calls"].number(), 109);
  EXPECT_EQ(functions["fib"]["total"], functions["fib"]["self"]);
  EXPECT_EQ(functions["descend"]["calls"].number(), 4);
  EXPECT_EQ(functions["sort"]["total"].number(),
            functions["sort"]["self"].number() + functions["compare"]["self"].number());
  EXPECT_EQ(functions["main"]["total"], stats["instructions"]);
  EXPECT_EQ(stats["branches"][0]["count"].number(), 109);
  EXPECT_EQ(stats["branches"][0]["taken"].number(), 55);  // the calls with n < 2
  EXPECT_EQ(stats["folded"]["qsort"]["calls"].number(), 1);
  EXPECT_GE(stats["syscalls"]["brk"].number(), 1);
  EXPECT_THAT(trace.text("stats"),
              AllOf(HasSubstr("running"), HasSubstr("100.0%"), HasSubstr("█"), HasSubstr("qsort")));
}

TEST(Stats, TellStrippedFunctionsApart) {
  const Json named = SavedTrace({}, {fixture("query/profile")}).json("stats")["functions"];
  const Json stripped =
      SavedTrace({}, {fixture("query/profile_stripped")}).json("stats")["functions"];
  std::vector<Json> counts;
  for (const std::string& name : stripped.keys()) counts.push_back(stripped[name]);
  EXPECT_THAT(counts,
              IsSupersetOf({named["fib"], named["compare"], named["descend"], named["main"]}));
}

TEST(Stats, TakeATraceFilteredDownToSomeLines) {
  const SavedTrace trace({}, {fixture("query/profile")});
  const Outcome outcome =
      run_shell("grep '\"asm\":\"ret' " + trace.path() + " | ripwalk stats --format json -");
  const Json stats = Json::parse(outcome.out);
  EXPECT_EQ(stats["instructions"], trace.json("stats")["mnemonics"]["ret"]);
}

TEST(Stats, RefuseOtherFiles) {
  expect_refusal(run_ripwalk({"stats", source_path("CMakeLists.txt")}), 2, {"CMakeLists.txt"});
  expect_refusal(run_ripwalk({"stats", "no-such-file"}), 2, {"no-such-file"});
}

}  // namespace
}  // namespace ripwalk::testing
