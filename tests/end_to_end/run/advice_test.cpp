// What `run` says on stderr when it is done is true, and its advice works.
#include <gmock/gmock.h>

#include "tests/support/files.h"
#include "tests/support/process.h"

namespace ripwalk::testing {
namespace {

using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class Advice : public ::testing::Test {
 protected:
  Outcome shell(const std::string& line) const { return run_shell(line, {.folder = folder_ / ""}); }

  // Runs the suggested commands, and gives what they print.
  std::string follow(const Outcome& crash) const {
    std::string commands;
    for (const std::string& line : lines_of(crash.err))
      if (line.starts_with("  ripwalk ")) commands += line + '\n';
    return shell(commands).out;
  }

  TempFolder folder_;
  const std::string crash_ = fixture("run/crash") + " store";
};

TEST_F(Advice, LeadsToTheBadPointerWhateverTheScope) {
  for (const char* const options : {"", "-o a.jsonl ", "--function harmless -o a.jsonl ",
                                    "--max-steps 3 -o a.jsonl ", "-f env "}) {
    const Outcome crash = shell("ripwalk run " + (options + crash_));
    EXPECT_THAT(follow(crash), HasSubstr("edi = 16: a constant, in die")) << options;
  }
}

TEST_F(Advice, AsksForNoSecondRunIfTheTraceWillDo) {
  const Outcome crash = shell("ripwalk run --last 5 -o a.jsonl " + crash_);
  EXPECT_THAT(lines_of(crash.err), Contains("  ripwalk why a.jsonl end rax"));
  EXPECT_THAT(crash.err, Not(HasSubstr("ripwalk record")));
  EXPECT_THAT(crash.err, HasSubstr(" steps traced, the last 5 kept;"));
}

TEST_F(Advice, TellsAFullStackAndAWildJumpFromABadPointer) {
  const auto report = [&](const std::string& how) {
    return shell("ripwalk run -o a.jsonl " + fixture("run/crash") + " " + how).err;
  };
  EXPECT_THAT(report("overflow"), HasSubstr("past the end of the stack"));
  EXPECT_THAT(report("overflow"), ContainsRegex("\n  … the same 1[0-9]+ times more\n"));
  EXPECT_THAT(report("jump"), HasSubstr("after a call, jump or return to 0x10\n"));
  EXPECT_THAT(report("store"), HasSubstr("nothing is mapped at 0x10"));
}

TEST_F(Advice, SaysWhyATraceIsEmpty) {
  const auto report = [&](const std::string& options) {
    return shell("ripwalk run -o a.jsonl " + options + " " + fixture("run/unwinding")).err;
  };
  EXPECT_THAT(report("--function qsort"), HasSubstr("0 steps traced: qsort was not called\n"));
  EXPECT_THAT(report("--from main+2"), HasSubstr("0 steps traced: main+2 was not reached\n"));
  EXPECT_THAT(report("--from main+0x99999"), HasSubstr("there is no code at that offset"));
}

TEST_F(Advice, SuggestsTheStoreOnlyAfterMuchJsonl) {
  const auto report = [&](const std::string& size) {
    return shell("ripwalk run --all --format jsonl -o /dev/null --max-size " + size +
                 " -- awk 'BEGIN { while (i < 100000) i++ }'")
        .err;
  };
  EXPECT_THAT(report("210M"), HasSubstr("220 MB of JSONL; -o FILE.rip"));
  EXPECT_THAT(report("1M"), Not(HasSubstr(".rip")));
}

TEST_F(Advice, WhySaysThatTheTraceMissesTheCrash) {
  shell("ripwalk run --max-steps 3 -o a.jsonl " + crash_);
  EXPECT_THAT(shell("ripwalk why a.jsonl end fault").err, HasSubstr("that reaches a crash"));
}

}  // namespace
}  // namespace ripwalk::testing
