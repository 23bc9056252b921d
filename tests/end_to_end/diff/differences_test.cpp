// Real differences are found, placed and explained.
#include "tests/end_to_end/diff/diff.h"

namespace ripwalk::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

const std::string decision = fixture("walkthroughs/decision");

TEST_F(Diff, TellsWhereAndWhyClassifyBranches) {
  const Outcome outcome =
      text({"--run", "../walkthroughs/decision 12", "../walkthroughs/decision 8"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out,
              StartsWith("control flow diverges at decision.c:4   if (value > 10) {\n"
                         "    cmp DWORD PTR [rbp-0x4],0xa    value: A=12  B=8\n"
                         "    jle classify+21                A: not taken   B: taken\n"
                         "  A  decision.c:5   return value + 2;   3 instructions, eax=14\n"
                         "  B  decision.c:7   return value - 2;   2 instructions, eax=6\n"
                         "  they meet again at classify+27, decision.c:8\n"
                         "  step 20, in classify+11 ← main+59\n"
                         "value came from atoi() at decision.c:10"));
}

TEST_F(Diff, NamesABranchInStrippedCodeByItsOffset) {
  EXPECT_THAT(text({"--level", "control", "--run", "expr 5 / 1", "expr 5 / 0"}).out,
              ::testing::ContainsRegex("\n    j[a-z]+ expr\\+0x[0-9a-f]+ +A: "));
}

TEST_F(Diff, AMovedStackDoesNotHideTheBranch) {
  for (const Words& options : {Words{}, Words{"--aslr"}}) {
    const Comparison result =
        compare({record("a.jsonl", options, {decision, std::string(40, '0') + "12"}),
                 record("b.jsonl.zst", options, {decision, "8"})});
    EXPECT_EQ(result.of_kind("control").size(), 1);
    EXPECT_THAT(result.first()["a"]["asm"].text(), StartsWith("jle"));
    EXPECT_EQ(result.of_kind("address").size(), 0);
  }
}

TEST_F(Diff, EachLevelFindsItsKindOfLeak) {
  const auto status = [](const std::string& routine, const char* level) {
    const std::string command = "./secrets " + routine;
    return text({"--level", level, "--run", command + " sesame00", command + " sexame00"}).status;
  };
  EXPECT_EQ(status("early_exit", "control"), 1);
  EXPECT_EQ(status("look_up", "control"), 0);
  EXPECT_EQ(status("look_up", "address"), 1);
  EXPECT_EQ(status("masked", "address"), 0);
  EXPECT_EQ(status("masked", "data"), 1);
}

TEST_F(Diff, NamesTheTableAndTheSecret) {
  const Json first =
      compare({"--aslr", "--run", "./secrets l sesame00", "./secrets l sexame00"}).first();
  EXPECT_EQ(first["kind"].text(), "address");
  EXPECT_EQ(first["values"][0]["a"].text(), "&table+0x73");
  EXPECT_EQ(first["values"][0]["b"].text(), "&table+0x78");
  EXPECT_EQ(first["origin"]["what"].text(), "argv[2]");
}

TEST_F(Diff, ClaimsNoMoreThanItSaw) {
  const std::string out =
      text({"--level", "address", "--run", "./secrets m sesame00", "./secrets m sexame00"}).out;
  EXPECT_THAT(out, HasSubstr("no difference for these inputs"));
  EXPECT_THAT(out, HasSubstr("1 call was folded"));
  EXPECT_THAT(out, Not(HasSubstr("constant")));
}

TEST_F(Diff, ALongerLoopIsOneDifference) {
  for (const std::string program : {"./loops", "./loops_optimised"}) {
    for (const std::string limit : {" 21", " 900"}) {
      const Comparison result =
          compare({"--level", "control", "--run", program + " 20", program + limit});
      ASSERT_EQ(result.report["differences"].size(), 1) << result.out;
      EXPECT_EQ(result.first()["count"].number(), 1);
      EXPECT_EQ(result.first()["meeting"]["a"]["src"].text(), "loops.c:13");
      EXPECT_EQ(result.report["compared"], result.report["a"]["steps"]);
    }
  }
}

TEST_F(Diff, APathThatFollowsNoiseIsADifferenceWithItsCause) {
  const Comparison result = compare(
      {record("a.jsonl", {}, {"./noisy", "branch"}), record("b.jsonl", {}, {"./noisy", "branch"})});
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.first()["kind"].text(), "control");
  EXPECT_EQ(result.first()["noise"].text(), "random");
  EXPECT_GT(result.first()["count"].number(), 5);
}

// From glibc 2.41 on, the trace may hold neither a system call nor the writes of getrandom.
TEST_F(Diff, BytesFromTheVdsoAreRandom) {
  Words traces;
  for (const char* name : {"a.jsonl", "b.jsonl"}) {
    std::string content;
    for (std::string line : lines_of(read_file(record(name, {}, {"./noisy", "branch"})))) {
      if (line.find(R"("name":"getrandom","args")") != std::string::npos) continue;
      if (line.find(R"("function":"getrandom")") != std::string::npos)
        line = line.substr(0, line.find(R"(,"writes":[)")) + '}';
      content += line + '\n';
    }
    write_file(traces.emplace_back(folder_ / name), content);
  }
  EXPECT_EQ(compare(traces).first()["noise"].text(), "random");
}

TEST_F(Diff, ComparesThreadsOneByOne) {
  const Comparison result =
      compare({"--level", "control", "--run", "./workers 9000 9000", "./workers 9000 9001"});
  ASSERT_EQ(result.report["differences"].size(), 1) << result.out;
  EXPECT_EQ(result.first()["thread"].number(), 3);
}

TEST_F(Diff, FollowsACrashBackToTheInput) {
  write_file(folder_ / "good", "a\n");
  write_file(folder_ / "bad input", "!\n");
  const Comparison result = compare({"--stdin-a", folder_ / "good", "--run", "./reader",
                                     "./reader <'" + folder_ / "bad input" + "'"});
  EXPECT_EQ(result.first()["outcomes"]["b"].text(), "gets SIGSEGV");
  EXPECT_EQ(result.first()["origin"]["what"].text(), "fgets()");
  EXPECT_EQ(result.report["endings"][0]["b"].text(), "killed by SIGSEGV");
}

TEST_F(Diff, SeesDataThatOnlyLibrariesTouch) {
  write_file(folder_ / "a", "one\n");
  write_file(folder_ / "b", "two\n");
  EXPECT_EQ(compare({"--run", "head <" + folder_ / "a", "head <" + folder_ / "b"}).status, 1);
}

TEST_F(Diff, NamesTheFunctionThatOverflows) {
  for (const std::string build : {"optimised", "without_debug"}) {
    const Comparison result =
        compare({"--run", "./overflow 2147483647 1", "./overflow_" + build + " 2147483647 1"});
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(result.report["level"].text(), "calls");
    EXPECT_EQ(result.first()["call"].text(), "grows(x=2147483647, step=2)");
    EXPECT_EQ(result.first()["values"][0], Json::parse(R"({"name":"result","a":"0","b":"1"})"));
  }
  const Comparison inlined =
      compare({"--run", "./overflow 2147483647 1", "./overflow_inlined 2147483647 1"});
  EXPECT_EQ(inlined.first()["origin"]["what"].text(), "grows()");
}

TEST_F(Diff, AlignsBuildsAgainAfterAnExtraCall) {
  const Comparison result = compare({"--run", "./loops 20", "./loops_optimised 23"});
  ASSERT_EQ(result.report["differences"].size(), 2) << result.out;
  const Json extra = result.report["differences"][1];
  EXPECT_EQ(result.first()["call"].text(), "atoi");
  EXPECT_THAT(extra["outcomes"]["b"].text(), HasSubstr("work"));
}

}  // namespace
}  // namespace ripwalk::testing
