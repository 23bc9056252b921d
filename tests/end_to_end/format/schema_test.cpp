#include <gmock/gmock.h>

#include "tests/support/files.h"
#include "tests/support/process.h"

namespace ripwalk::testing {
namespace {

Outcome check(const Words& traces) {
  return run(Words{"/usr/bin/python3", source_path("tests/end_to_end/format/check_schema.py"),
                   source_path("docs/trace.schema.json")} +
             traces);
}

TEST(Schema, HoldsForRealTracesWithEveryTypeOfRecord) {
  const TempFolder folder;
  const std::vector<Words> runs = {
      {"--backtrace", fixture("walkthroughs/sum")},
      {"--last", "5", fixture("walkthroughs/decision"), "\xff\x1b"},
      {"--all", fixture("walkthroughs/decision")},
      {fixture("walkthroughs/five32")},
      {"--max-size", "1K", fixture("walkthroughs/sum")},
      {"--function", "read", "--", "dd", "if=/dev/zero", "of=/dev/null", "bs=2M", "count=1",
       "status=none"},
      {"--follow-forks", "--skip", "nothing", "--", "dash", "-c", "/bin/true; kill -SEGV $$"},
  };
  Words traces;
  for (const Words& arguments : runs) {
    traces.push_back(folder / (std::to_string(traces.size()) + ".jsonl"));
    run_ripwalk(Words{"run", "-o", traces.back()} + arguments);
  }
  traces.push_back(folder / "excerpt.jsonl");
  run_ripwalk({"show", traces[0], "--register", "rax", "-o", traces.back()});
  const Outcome outcome = check(traces);
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(outcome.out,
            "end exec exit folded fork function global header insn module region signal "
            "source state syscall thread\n");
}

TEST(Schema, RefusesAValueWithALeadingZero) {
  const TempFolder folder;
  write_file(folder / "t",
             R"({"type":"insn","thread":1,"depth":0,"rip":"0x01","bytes":"c3","asm":"ret"})");
  EXPECT_THAT(check({folder / "t"}).err, ::testing::HasSubstr("'0x01' does not match"));
}

}  // namespace
}  // namespace ripwalk::testing
