// Programs with very many processes or mappings.
#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

TEST(ManyChildren, AreAllTracedWhateverTheLimitOnOpenFiles) {
  for (const char* limit : {"--nofile=64:1024", "--nofile=64:64"}) {
    SCOPED_TRACE(limit);
    const TempFolder folder;
    const Outcome outcome = run({"prlimit", limit, ripwalk_path(), "run", "-f", "-o",
                                 folder / "t.jsonl", fixture("kernel/crowd"), "100"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(outcome.out, "64\n");
    const Trace trace = Trace::read(folder / "t.jsonl");
    EXPECT_EQ(trace.of_type("fork").size(), 100U);
    EXPECT_EQ(std::ranges::count(column(trace.steps, "loc"), "_exit+0x0"), 100);
    EXPECT_EQ(trace.end()["reason"].text(), "exit");
  }
}

// The kernel adds what a child has read to its parent's count.
uint64_t bytes_read_in_tracing(int functions, const std::string& kind) {
  const Outcome outcome = run_shell("ripwalk run --engine burst -o /dev/null " +
                                    fixture("kernel/jit_pages") + ' ' + std::to_string(functions) +
                                    ' ' + kind + " && sed -n 's/rchar: //p' /proc/$$/io; :");
  const Words lines = lines_of(outcome.out);
  EXPECT_EQ(lines.at(0), std::to_string(functions * (functions - 1) / 2));
  return std::stoull(lines.at(1));
}

TEST(ManyMappingsOfCode, AreNotAllReadAgainAtEachNewOne) {
  if (!file_exists("/proc/self/io")) GTEST_SKIP() << "the kernel doesn't count what is read";
  for (const char* kind : {"", "file"})
    EXPECT_LT(bytes_read_in_tracing(2000, kind), 11 * bytes_read_in_tracing(200, kind)) << kind;
}

}  // namespace
}  // namespace ripwalk::testing
