// A trace keeps within the disk and the memory that there are.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

using ::testing::Gt;
using ::testing::Le;

const std::string bulk = fixture("run/bulk");

struct Room : ::testing::Test {
  Outcome shell(const std::string& line) const {
    return run_shell(line, {.folder = folder.path()});
  }
  uint64_t size_of(std::string_view name) const {
    return std::filesystem::file_size(folder / name);
  }

  TempFolder folder;
};

TEST_F(Room, MaxSizeEndsTheTraceButNotTheProgram) {
  for (const std::string output : {"t.jsonl", "t.jsonl.zst", "t.txt", "t.tenet --format tenet",
                                   "t.json --format perfetto --all"}) {
    const std::string work = output.ends_with("all") ? " deep 30000" : " spin 9000000";
    const Outcome outcome =
        shell(fmt::format("ripwalk run --max-size 200K -o {} {}{}", output, bulk, work));
    EXPECT_EQ(outcome.status, 7) << output;
    EXPECT_EQ(outcome.out, "done\n");
    EXPECT_THAT(outcome.err, HasSubstr("the limit of --max-size"));
    // Perfetto closes each call that is open.
    EXPECT_THAT(size_of(output.substr(0, output.find(' '))),
                AllOf(Gt(190'000), Le(output.ends_with("all") ? 400 << 10 : 200 << 10)));
  }
  for (const std::string name : {"t.jsonl", "t.jsonl.zst"}) {
    const Trace trace = Trace::parse(shell("zstdcat -f " + name).out);
    EXPECT_EQ(trace.end()["reason"].text(), "max_size");
    EXPECT_EQ(trace.end()["steps"].number(), trace.steps.size());
  }
  EXPECT_EQ(shell("jq -e '.traceEvents | length > 100' t.json").status, 0);
}

TEST_F(Room, MaxSizeTakesSizesOnly) {
  for (const char* size : {"0", "1000000", "1m", "1.5G", "2GiB", "1TB"})
    EXPECT_EQ(trace({"--max-size", size}, {bulk, "spin", "1"}).end()["reason"].text(), "exit");
  for (const char* size : {"G", "-1", "2X", "1e3", "0.1", "nan", "2Gi", "99999999999T"})
    expect_refusal(run_ripwalk({"run", "--max-size", size, bulk}), 125, {"--max-size", "2G"});
}

TEST_F(Room, APageThatWouldBeTooLargeIsNotWritten) {
  expect_refusal(shell("ripwalk run --max-size 10K -o t.html " + bulk + " spin 1"), 125,
                 {"--max-size"});
  EXPECT_FALSE(file_exists(folder / "t.html"));
}

TEST_F(Room, TracesThatReachMaxSizeAreNotTheSame) {
  const std::string command = " '" + bulk + " spin 9000000'";
  const Outcome outcome = shell("ripwalk diff --max-size 20K --run" + command + command);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.out, HasSubstr("--max-size"));
}

TEST_F(Room, ATraceTakesHalfOfTheDiskUnlessToldOtherwise) {
  const auto on_small_disk = [&](const std::string& line) {
    return shell("unshare -rm sh -ec 'mount -t tmpfs -o size=4m none .; cd $PWD; " + line + "'");
  };
  if (on_small_disk("true").status != 0) GTEST_SKIP() << "no mount namespaces";
  const std::string rest = " -o t.jsonl " + bulk + " spin 900000 >&2 || cat t.jsonl";
  const Outcome half = on_small_disk("ripwalk run" + rest);
  EXPECT_THAT(half.out.size(), AllOf(Gt(2'000'000), Le(2 << 20)));
  EXPECT_EQ(Trace::parse(half.out).end()["reason"].text(), "max_size");
  EXPECT_THAT(half.err, AllOf(HasSubstr("done\n"), HasSubstr("half of the room")));
  EXPECT_GT(on_small_disk("ripwalk run --max-size 0" + rest).out.size(), 3U << 20);
}

TEST_F(Room, ALongAccessHasFewEntriesWithoutValues) {
  const Trace filled = trace({"--function", "fill"}, {bulk, "fill", "64"});
  const auto fill = std::ranges::find_if(filled.steps, [](auto& step) { return step.has("rep"); });
  ASSERT_NE(fill, filled.steps.end());
  const std::vector<Json> writes = (*fill)["writes"].items();
  ASSERT_EQ(writes.size(), 257U);
  EXPECT_TRUE(writes[255].has("value"));
  EXPECT_EQ(writes[256]["addr"].hex(), writes[0]["addr"].hex() + (1 << 20));
  EXPECT_EQ(writes[256]["size"].number(), 63 << 20);
}

TEST_F(Room, BurstsRunUnderAFileSizeLimit) {
  const Outcome outcome =
      shell("ulimit -f 32768; ripwalk record -o t.rip " + bulk + " spin 1000000");
  EXPECT_EQ(outcome.status, 7);
  EXPECT_THAT(outcome.err, ::testing::Not(::testing::HasSubstr("no bursts")));
}

// The sanitizers map more than any such limit allows, and have an allocator of their own.
struct LittleMemory : Room {
  void SetUp() override {
    if (shell(limit + "ripwalk --version").status != 0) GTEST_SKIP() << "it can't start in that";
  }

  const std::string limit = "ulimit -d 150000; ";
};

TEST_F(LittleMemory, LastKeepsWhatFits) {
  for (const std::string work : {" spin 1000000", " transfer 300", " noise 300"}) {
    const Outcome outcome = shell(fmt::format(
        "{}ripwalk run --engine burst --last 1000000000 -o t.rip {}{}", limit, bulk, work));
    EXPECT_EQ(outcome.status, 7) << outcome.err;
    EXPECT_EQ(outcome.err.find("--last could keep only") != std::string::npos, work == " noise 300")
        << outcome.err;
    const Outcome state = shell("ripwalk state t.rip end --format json");
    EXPECT_EQ(state.err, "");
    EXPECT_EQ(Json::parse(state.out)["regs"]["rax"].hex(), 7U);
  }
}

TEST_F(LittleMemory, RunningOutIsSaidPlainly) {
  ASSERT_EQ(shell("ripwalk run -o t.jsonl.zst " + bulk + " transfer 300").status, 7);
  expect_refusal(shell(limit + "ripwalk show t.jsonl.zst -o t.html"), 2, {"out of memory"});
}

}  // namespace
}  // namespace ripwalk::testing
