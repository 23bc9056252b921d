// Threads, libraries, children and other images of the program, and traces that lack something.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/end_to_end/replay/replay.h"

namespace ripwalk::testing {
namespace {

using namespace ::testing;

class Replayed : public ReplayTest {};

TEST_F(Replayed, EachThreadHasItsBacktraceAndItsVariables) {
  record({fixture("replay/events")});
  cut_into_chunks(2000);
  const std::string output =
      gdb({"break mark if where == 2 || where == 201 || where == 4",
           "handle SIGUSR1 nostop noprint", "continue", "p errno", "continue", "info threads",
           "thread apply all -ascending bt", "thread apply all -ascending -q p own", "continue",
           "python print(len(gdb.selected_inferior().threads()), 'left')"});
  expect_in_order(output, {"$1 = 9\n", "mark (where=201)", "Thread 1 (tid", "in main", "$2 = 0\n",
                           "mark (where=4)", "1 left"});
  EXPECT_THAT(matches(output, R"(in worker \(argument=(\w+))"),
              UnorderedElementsAre("0x64", "0xc8"));
  EXPECT_THAT(matches(output, R"(\$[34] = (\d+))"), UnorderedElementsAre("100", "200"));
}

TEST_F(Replayed, LibrariesComeAndGoAtOneAddress) {
  for (const Words& scope : {Words{"--all"}, Words{"--libs"}}) {
    record({fixture("replay/events")}, scope);
    expect_in_order(gdb({"handle SIGUSR1 nostop noprint", "set breakpoint pending on",
                         "break first", "break second", "continue", "next", "p plugin_calls",
                         "continue", "continue", "reverse-continue", "reverse-continue", "bt"}),
                    {"first (n=2)", "$1 = 42", "second (n=2)", "No more", "second (n=2)",
                     "first (n=2)", "in use_plugin", "\"libfirst.so\""});
  }
}

TEST_F(Replayed, ALibraryWhosePathIsNoXmlTextIsRead) {
  for (const char* name : {"caf\xe9.so", "bell\a.so"}) {
    const std::string library = folder_ / name;
    std::filesystem::copy_file(fixture("replay/libfirst.so"), library);
    record({"/lib64/ld-linux-x86-64.so.2", "--preload", library, fixture("replay/lines")});
    expect_in_order(gdb({"continue", "p &first", "p &printf"}), {"<first>", "printf>"});
  }
}

TEST_F(Replayed, A32BitProgramIsUnwoundThroughTheVdso) {
  record({fixture("replay/events32"), "abort"});
  expect_in_order(
      gdb({"handle SIGUSR1 nostop noprint", "continue", "bt", "break mark if where == 100",
           "reverse-continue", "p own", "p sizeof $esp", "p buffer"}),
      {"SIGABRT", "__kernel_vsyscall", "abort", "in main", "mark (where=100)", "$1 = 100", "$2 = 4",
       "filled"});
}

TEST_F(Replayed, AStaticProgramHasItsThreadLocals) {
  record({fixture("replay/lines_static")});
  expect_in_order(gdb({"break 20", "continue", "p own", "reverse-next", "p own"}),
                  {"$1 = 82", "$2 = 5"});
}

TEST_F(Replayed, AResultInAnX87RegisterIsShown) {
  record({fixture("replay/sorting32")}, {"--libs", "--max-steps", "50000"}, "t.jsonl");
  expect_in_order(gdb({"tbreak weigh", "continue", "finish", "p (double)$st0 == $", "p $ftag"}),
                  {"Value returned is $1 = ", "$2 = 1", "$3 = <unavailable>"});
}

TEST_F(Replayed, AChildHasItsParentsMemoryAndBothOfItsImages) {
  record({fixture("replay/family"), fixture("replay/lines32")}, {"--all", "-f"});
  cut_into_chunks(5000);
  expect_in_order(gdb({"set breakpoint pending on", "break in_child", "break square if n == 9",
                       "continue", "p inherited", "p untouched", "continue", "p sizeof $pc",
                       "tcatch exec", "reverse-continue", "break in_child", "reverse-continue",
                       "p sizeof $pc", "goto end", "p total", "goto 0"},
                      {"--process", "2"}),
                  {"in_child ()", "$1 = 42", "$2 = 1234", "is executing new program",
                   "square (n=9)", "$3 = 4", "is executing new program", "in_child ()", "$4 = 8",
                   "the end", "$5 = 332833500", "'ripwalk replay --process 1'"});
  // The child of system() runs in its parent's memory.
  expect_in_order(gdb({"break in_parent", "continue", "p inherited", "p untouched"}),
                  {"$1 = 7", "$2 = 1234"});
  const Outcome refused = run_ripwalk({"replay", "--process", "9", trace_});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("there is no process 9; the trace has processes 1 to 3"));
}

TEST_F(Replayed, WhatATraceLacksIsUnavailable) {
  const Words commands = {"break 18", "continue", "p total", "p late", "p greeting", "p *stdout"};
  record({fixture("replay/lines")}, {}, "t.jsonl");
  // A later step reads `late`.
  expect_in_order(gdb(commands),
                  {"this trace lacks the steps of folded calls", "the memory that no step touched",
                   "$1 = 332833500", "$2 = 77", "Cannot access memory"});
  expect_in_order(gdb({"break 18", "continue", "why total --limit 1"}),
                  {"332833500", "lines.c:16"});
  record({fixture("replay/lines")});
  const std::string whole = gdb(commands);
  expect_in_order(whole, {"$2 = 77", "\"no step reads this\"", "_flags = "});
  EXPECT_THAT(whole, Not(HasSubstr("ripwalk:")));
}

TEST_F(Replayed, TheLastStepsHaveTheMemoryThatIsStillTrue) {
  record({fixture("replay/lines")}, {"--all", "--last", "12000"});
  expect_in_order(
      gdb({"when", "break 19", "continue", "p total", "p late", "bt"}),
      {"lacks all but its last steps", "Step 0\n", "$1 = 332833500", "$2 = 77", "main ()"});
}

TEST_F(Replayed, AProcessThatWasAttachedToHasItsMemory) {
  const Process python({"python3", "-c", "print('ready', flush=True)\nwhile True: pass"});
  python.wait_for_out("ready");
  trace_ = folder_ / "t.rip";
  const Outcome attached =
      run_ripwalk({"attach", "--max-steps", "5000", "-o", trace_, std::to_string(python.pid())});
  if (attached.err.find("ptrace_scope") != std::string::npos) GTEST_SKIP() << attached.err;
  expect_in_order(
      gdb({"goto end", "reverse-stepi", "when", "bt", "p (char*)program_invocation_short_name"}),
      {"Step 4999\n", "Py_", "\"python"});
}

TEST_F(Replayed, ARecordingCannotBeChanged) {
  record({fixture("replay/lines")});
  expect_in_order(
      gdb({"break 18", "continue", "set var total = 1", "set $rax = 1", "p square(2)", "p total",
           "next"}),
      {"can't be changed", "can't be changed", "can't be changed", "= 332833500", "own += late"});
}

TEST_F(Replayed, ABinaryThatHasChangedIsNotUsed) {
  namespace fs = std::filesystem;
  const TempFolder elsewhere;
  const std::string program = folder_ / "a \"<b>&; $(x)";
  for (const auto& [traced, other] :
       {std::pair{"lines", "family"}, std::pair{"lines_unmarked", "lines_unmarked_O1"}}) {
    const auto put = [](const std::string& name, const std::string& path) {
      fs::copy_file(fixture("replay/" + name), path, fs::copy_options::overwrite_existing);
    };
    put(traced, program);
    record({program}, {"--all"}, "`t` '$x'; .rip");
    expect_in_order(gdb({"break square", "continue"}), {"square (n=0)"});
    put(other, program);
    expect_in_order(gdb({"break main"}),
                    {"has changed since the trace was made", "No symbol table"});
    EXPECT_THAT(gdb({"break main", "continue"}), Not(HasSubstr(".c:")));
    put(traced, elsewhere / fs::path(program).filename().string());
    expect_in_order(gdb({"break square", "continue"}, {"--binaries", elsewhere.path()}),
                    {"square (n=0)"});
  }
}

TEST_F(Replayed, TheStatusIsGdbsAndItsAbsenceGetsOneLine) {
  record({fixture("replay/lines")});
  EXPECT_EQ(run_ripwalk(Words{"replay", trace_, "--"} + batch({"quit 7"})).status, 7);
  EXPECT_THAT(run_ripwalk({"replay", trace_, "program", "--process", "1"}).err,
              HasSubstr("must follow --"));
  const Outcome outcome = run_ripwalk({"replay", trace_}, {.environment = Words{"PATH=/nowhere"}});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(lines_of(outcome.err), ElementsAre(HasSubstr("apt install gdb")));
}

}  // namespace
}  // namespace ripwalk::testing
