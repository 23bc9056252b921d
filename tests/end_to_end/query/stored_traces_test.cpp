// Traces that a released version wrote must open, whole.
#include "tests/end_to_end/query/saved_trace.h"

namespace ripwalk::testing {
namespace {

const std::string& version1() {
  static const std::string path = source_path("fixtures/traces/version1.jsonl");
  return path;
}

TEST(Version1, EveryFieldOfEveryRecordIsRead) {
  const Outcome shown = run_ripwalk({"show", version1(), "--format", "jsonl"});
  EXPECT_EQ(shown.err, "");
  EXPECT_EQ(parse_jsonl(shown.out), Trace::read(version1()).records);
}

TEST(Version1, TheStoreHoldsTheSame) {
  const Outcome shown =
      run_ripwalk({"show", source_path("fixtures/traces/version1.rip"), "--format", "jsonl"});
  EXPECT_EQ(shown.err, "");
  EXPECT_EQ(parse_jsonl(shown.out), Trace::read(version1()).records);
}

// A live recording of random instructions, in many chunks, so that it takes most of the predictor.
TEST(Version1, ARecordingGivesTheSameSteps) {
  const std::string path = source_path("fixtures/traces/version1_recorded.rip");
  const Outcome digest = run_shell("ripwalk show " + path + R"( --format jsonl |
      jq -c 'select(.type == "insn") | [.rip, .regs, .reads, .writes, .taken]' | sha256sum)");
  EXPECT_EQ(digest.out, "87d7f6a8bd5acf5c5d06018dbce0a5572cae9bee0413aef27f5fa0a974ac841e  -\n");
  EXPECT_EQ(run_ripwalk({"state", path, "end"}).status, 0);
  EXPECT_EQ(run_ripwalk({"why", path, "end", "rbx"}).status, 0);
}

// From `GREETING=hello ripwalk run -o version1_heap.rip ./orders`, built with -O2.
TEST(Version1, KeepsTheHeapTheLocalsAndTheMemoryImage) {
  const std::string path = source_path("fixtures/traces/version1_heap.rip");
  const std::string cause = run_ripwalk({"why", path, "end", "fault"}).out;
  EXPECT_THAT(cause, HasSubstr("it->next is at the start of a 16-byte order"));
  EXPECT_THAT(cause, HasSubstr("at orders.c:24 in cancel (step 31894)"));
  EXPECT_THAT(run_ripwalk({"state", path, "end"}).out, HasSubstr("sum = 651038609"));
  EXPECT_THAT(run_ripwalk({"state", path, "end", "--memory", "0x7fffffffefe0+14"}).out,
              HasSubstr("GREETING=hello"));
}

TEST(Version1, AnswersQuestions) {
  const Json stats = Json::parse(run_ripwalk({"stats", version1(), "--format", "json"}).out);
  EXPECT_EQ(stats["instructions"].number(), 75);
  EXPECT_NE(run_ripwalk({"show", version1()}).out.find("on_signal(number=10)"), std::string::npos);
  EXPECT_EQ(run_ripwalk({"diff", version1(), version1()}).status, 0);
}

}  // namespace
}  // namespace ripwalk::testing
