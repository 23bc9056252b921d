// What is written, read and written again is the same text, whatever touched it in between.
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/files.h"
#include "tests/support/json.h"
#include "tests/support/process.h"
#include "tests/support/random_events.h"
#include "trace/jsonl/jsonl_reader.h"
#include "trace/jsonl/jsonl_writer.h"

namespace ripwalk::trace {
namespace {

using namespace ripwalk::testing;

class RoundTrip : public ::testing::TestWithParam<int> {
 protected:
  std::string write(const std::string& name, StepWriter::Code code = StepWriter::Code::fastest) {
    OutputFile file({.path = folder_ / name});
    JsonlWriter writer(file, code);
    send_random_events(GetParam(), writer);
    file.close();
    return read_file(folder_ / name);
  }

  std::string rewrite(EventSource& source) {
    OutputFile file({.path = folder_ / "again"});
    JsonlWriter writer(file);
    copy_events(source, writer);
    file.close();
    return read_file(folder_ / "again");
  }

  std::string rewrite(const std::string& name) {
    JsonlReader reader(folder_ / name);
    return rewrite(reader);
  }

  // Names the first line that differs, since the texts are long.
  void expect_original(const std::string& text) const {
    const auto got = lines_of(text);
    const auto wanted = lines_of(original_);
    for (size_t i = 0; i < std::min(got.size(), wanted.size()); ++i) ASSERT_EQ(got[i], wanted[i]);
    EXPECT_EQ(got.size(), wanted.size());
  }

  TempFolder folder_;
  std::string original_ = write("a.jsonl");
};

TEST_P(RoundTrip, ReadsBackWhatWasWritten) { expect_original(rewrite("a.jsonl")); }

TEST_P(RoundTrip, PortableCodeWritesTheSame) {
  expect_original(write("portable.jsonl", StepWriter::Code::portable));
}

TEST_P(RoundTrip, IsValidJsonWithoutControlCharacters) {
  EXPECT_EQ(parse_jsonl(original_).size(), lines_of(original_).size());
  EXPECT_TRUE(std::ranges::none_of(
      original_, [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7f; }));
  EXPECT_EQ(original_.find("\xc2\x9b"), std::string::npos);
}

TEST_P(RoundTrip, SurvivesCompressionAndRewinding) {
  write("a.jsonl.zst");
  expect_original(run({"zstdcat", folder_ / "a.jsonl.zst"}).out);
  JsonlReader reader(folder_ / "a.jsonl.zst");
  for (int i = 0; i < 20; ++i) reader.next();
  reader.rewind();
  expect_original(rewrite(reader));
  reader.rewind();
  expect_original(rewrite(reader));
}

TEST_P(RoundTrip, SurvivesJqAndWindows) {
  const std::array filters = {
      "jq -cS .",
      "jq .",
      R"(jq -ca '{note: {a: [1, null]}} + . | if .regs then .regs.tmm0 = 1 else . end')",
      R"((printf '\xef\xbb\xbf'; sed 's/^/  /; s/$/\r\n\r/'))",
  };
  const std::string filter = filters[GetParam() % filters.size()];
  ASSERT_EQ(run_shell(filter + " <a.jsonl >b.jsonl", {.folder = folder_.path()}).status, 0);
  expect_original(rewrite("b.jsonl"));
}

INSTANTIATE_TEST_SUITE_P(Seeds, RoundTrip, ::testing::Range(0, 8));

}  // namespace
}  // namespace ripwalk::trace
