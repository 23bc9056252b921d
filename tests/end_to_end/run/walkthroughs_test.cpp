// The values that the tutorial's programs must show.
#include "model/registers.h"
#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

TracedRun walk(const std::string& name, const Words& options = {}, const Words& arguments = {}) {
  return trace(options, Words{fixture("walkthroughs/" + name)} + arguments);
}

std::vector<uint64_t> values_of(const std::vector<Json>& steps, std::string_view reg) {
  std::vector<uint64_t> values;
  for (const Json& step : steps)
    if (step["regs"].has(reg)) values.push_back(step["regs"][reg].hex());
  return values;
}

std::vector<Json> writes_to(const Trace& trace, std::string_view variable) {
  std::vector<Json> writes;
  for (const Json& step : trace.steps)
    if (step["writes"][0]["var"].text() == variable) writes.push_back(step["writes"][0]);
  return writes;
}

TEST(Walkthrough, ACallRunsElevenInstructions) {
  const TracedRun run = walk("call");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(column(run.steps, "rip"),
              ElementsAre("0x401111", "0x401112", "0x401115", "0x401106", "0x401107", "0x40110a",
                          "0x40110f", "0x401110", "0x40111a", "0x40111b", "0x40111c"));
  EXPECT_EQ(run.records.at(0)["format"].text(), "ripwalk");
  EXPECT_EQ(run.end()["steps"].number(), 11);
  EXPECT_EQ(run.end()["exit_code"].number(), 0);
}

TEST(Walkthrough, ACallMovesTheStackAsTaught) {
  const TracedRun run = walk("call");
  const uint64_t s = run.step_at("main+0x1")["regs"]["rbp"].hex();
  const uint64_t callers_rbp = run.steps[0]["writes"][0]["value"].hex();
  EXPECT_THAT(values_of(run.steps, "rsp"), ElementsAre(s, s - 8, s - 16, s - 8, s, s + 8, s + 16));
  EXPECT_THAT(values_of(run.steps, "rbp"), ElementsAre(s, s - 16, s, callers_rbp));

  const Json call = run.step_at("main+0x4");
  EXPECT_EQ(call["bytes"].text(), "e8ecffffff");
  EXPECT_EQ(call["asm"].text(), "call 0x401106");
  EXPECT_EQ(call["src"].text(), "main.cpp:4");
  EXPECT_EQ(call["depth"].number(), 0);
  EXPECT_EQ(call["writes"][0]["addr"].hex(), s - 8);
  EXPECT_EQ(call["writes"][0]["value"].text(), "0x40111a");
  EXPECT_TRUE(call["writes"][0]["stack"].is_true());

  const Json result = run.step_at("return_zero()+0x4");
  EXPECT_EQ(result["regs"], Json::parse(R"({"rax":"0x0"})"));
  EXPECT_EQ(result["depth"].number(), 1);
}

TEST(Walkthrough, TheCalleesBacktraceIsRightAtEachInstruction) {
  const std::vector<Json> callee = walk("call", {"--backtrace"}).steps_in("return_zero()");
  ASSERT_EQ(callee.size(), 5U);
  for (const Json& step : callee) {
    EXPECT_EQ(step["backtrace"][0]["rip"], step["rip"]);
    EXPECT_EQ(step["backtrace"][1]["rip"].text(), "0x40111a") << step;
  }
}

TEST(Walkthrough, AnOptimisedCalleeHasNoFrame) {
  EXPECT_THAT(column(walk("call_O1").steps_in("return_zero()"), "asm"),
              ElementsAre("mov eax,0x0", "ret"));
}

TEST(Walkthrough, AllShowsWhatRunsAroundMain) {
  const TracedRun run = trace({"--all"}, {fixture("walkthroughs/call")}, {.environment = Words{}});
  EXPECT_THAT(functions_in(run.steps),
              IsSupersetOf({"_start", "_init", "frame_dummy", "register_tm_clones", "main",
                            "__do_global_dtors_aux", "_fini"}));
  EXPECT_EQ(run.steps.back()["syscall"]["name"].text(), "exit_group");
}

TEST(Walkthrough, LocalsHaveNamesInTheRedZone) {
  const TracedRun run = walk("locals");
  const uint64_t rbp = run.step_at("compute+0x1")["regs"]["rbp"].hex();
  EXPECT_EQ(writes_to(run, "x").at(0)["addr"].hex(), rbp - 0x14);
  EXPECT_EQ(writes_to(run, "a").at(0)["addr"].hex(), rbp - 0x4);
  EXPECT_EQ(writes_to(run, "b").at(0)["addr"].hex(), rbp - 0x8);
  EXPECT_TRUE(writes_to(run, "x").at(0)["stack"].is_true());
}

TEST(Walkthrough, TheStackChangesWithEachInstruction) {
  const TracedRun run = walk("stack");
  EXPECT_THAT(column(writes_to(run, "x"), "value"), ElementsAre("0x5", "0x6"));
  EXPECT_THAT(column(writes_to(run, "y"), "value"), ElementsAre("0x5", "0xd"));
  EXPECT_EQ(writes_to(run, "x").at(1)["old"].text(), "0x5");
  EXPECT_THAT(values_of(run.steps, "rax"), ElementsAre(6, 5, 6, 13, 0));
}

TEST(Walkthrough, A32BitProgramHasFourByteSlots) {
  const TracedRun run = walk("five32", {"--backtrace"});
  EXPECT_EQ(run.status, 5);
  ASSERT_THAT(column(run.steps, "asm"),
              ElementsAre("push ebp", "mov ebp,esp", "mov eax,0x5", "pop ebp", "ret"));
  EXPECT_EQ(run.steps[0]["writes"][0]["size"].number(), 4);
  EXPECT_EQ(run.steps[2]["regs"]["rax"].text(), "0x5");
  for (const Json& step : run.steps)
    EXPECT_EQ(step["backtrace"][1]["rip"], run.steps[4]["reads"][0]["value"]) << step;
}

TEST(Walkthrough, FlagsDecideTheBranch) {
  struct Row {
    const char* value;
    uint64_t flags;
    bool taken;
    const char* output;
  };
  for (const Row& row : {Row{"12", 0, false, "14\n"}, Row{"10", flag::zero, true, "8\n"},
                         Row{"8", flag::sign, true, "6\n"}}) {
    const TracedRun run = walk("decision", {}, {row.value});
    const uint64_t flags = run.step_at("classify+0x7")["regs"]["rflags"].hex();
    EXPECT_EQ(flags & (flag::zero | flag::sign | flag::overflow | flag::trap), row.flags);
    EXPECT_EQ(run.step_at("classify+0xb")["taken"].dump(), row.taken ? "true" : "false");
    EXPECT_EQ(run.out, row.output);
  }
}

TEST(Walkthrough, CxxReadsAsTheCompilerWritesIt) {
  const TracedRun run = walk("sum", {"--syntax", "att"});
  EXPECT_EQ(run.out, "15\n");
  EXPECT_THAT(column(run.steps, "asm"), Contains("movl $0x5,-0x8(%rbp)"));
  const Json insert = run.of_type("folded").at(0);
  EXPECT_THAT(insert["function"].text(), HasSubstr("operator<<(int)"));
  EXPECT_EQ(insert["args"][1].hex(), 15U);
}

TEST(Walkthrough, AFunctionThatRunsBeforeMainCanBeChosen) {
  const TracedRun run = walk("early", {"--function", "_GLOBAL__sub_I_main"});
  EXPECT_EQ(function_in(run.steps.at(0)), "_GLOBAL__sub_I_main");
  EXPECT_THAT(run.steps_in("main"), IsEmpty());
}

}  // namespace
}  // namespace ripwalk::testing
