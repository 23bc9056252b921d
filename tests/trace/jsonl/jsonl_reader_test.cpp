#include "trace/jsonl/jsonl_reader.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "model/error.h"
#include "tests/support/capturing_sink.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "trace/jsonl/record_splitter.h"

namespace ripwalk::trace {
namespace {

using namespace ripwalk::testing;
using ::testing::HasSubstr;

const std::string header = R"({"type":"header","format":"ripwalk","version":1})"
                           "\n";

// As ripwalk writes it, so that the second one at a site goes to the scanner.
std::string insn(const std::string& effects = "", const std::string& bytes = "c3", int thread = 1) {
  return R"({"type":"insn","thread":)" + std::to_string(thread) +
         R"(,"depth":0,"rip":"0x1004","loc":"f+0x4","src":"f.c:1","bytes":")" + bytes +
         R"(","asm":"x")" + effects + "}\n";
}

std::string function(const std::string& src) {
  return R"({"type":"function","name":"f","start":"0x1000","end":"0x1010","src":")" + src + "\"}\n";
}

class Reader : public ::testing::Test {
 protected:
  const std::vector<Step>& read(const std::string& content) {
    write_file(path_, content);
    reader_.emplace(path_);
    copy_events(*reader_, sink_);
    return sink_.steps();
  }

  std::string error_for(const std::string& content) {
    try {
      read(content);
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  }

  TempFolder folder_;
  std::string path_ = folder_ / "t.jsonl";
  std::optional<JsonlReader> reader_;
  CapturingSink sink_;
};

TEST_F(Reader, LinksSitesToTheirFlowFunctionAndSource) {
  const auto& steps = read(header + function("f.c:1") +
                           R"({"type":"source","src":"f.c:1","text":"return;"})" + "\n" + insn());
  const Site& site = *steps.at(0).site;
  EXPECT_EQ(site.flow, Flow::ret);
  ASSERT_TRUE(site.function && site.source);
  EXPECT_EQ(site.function->name, "f");
  EXPECT_EQ(site.source->text, "return;");
}

TEST_F(Reader, TellsApartDifferentCodeAtOneAddress) {
  const auto& steps = read(insn("", "c3") + insn("", "90") + insn("", "c3"));
  EXPECT_NE(steps.at(0).site, steps.at(1).site);
  EXPECT_EQ(steps.at(0).site, steps.at(2).site);
}

TEST_F(Reader, KeepsTheFunctionsOfTwoProgramsApart) {
  const auto& steps =
      read(function("parent.c:1") + insn() + R"({"type":"exec","thread":2,"process":2})" + "\n" +
           function("child.c:1") + insn("", "c3", 2) + insn("", "90", 1));
  EXPECT_EQ(steps.at(1).site->function->src, "child.c:1");
  EXPECT_EQ(steps.at(2).site->function->src, "parent.c:1");
}

TEST_F(Reader, NumbersStepsAcrossBatchesAndKeepsSitesOnRewind) {
  const Site* const site = read(insn() + insn() + insn("", "c3", 2)).at(0).site;
  ASSERT_EQ(sink_.all<Steps>().size(), 2);
  EXPECT_EQ(sink_.all<Steps>()[1].first, 2);
  reader_->rewind();
  const Steps& again = std::get<Steps>(*reader_->next());
  EXPECT_EQ(again.first, 0);
  EXPECT_EQ(again.steps[0].site, site);
}

TEST_F(Reader, PassesOverUnknownRecordsAndACutLastLine) {
  EXPECT_EQ(read(header + "{\"type\":\"later\"}\n" + insn() + insn().substr(0, 90)).size(), 1);
}

TEST_F(Reader, TakesALastLineWithoutNewline) {
  EXPECT_EQ(read(insn() + insn().substr(0, insn().size() - 1)).size(), 2);
}

TEST_F(Reader, ReadsWhatThereIsOfACutCompressedTraceWithoutChecksums) {
  std::string steps;
  for (int i = 0; i < 20000; ++i) steps += insn(R"(,"rep":)" + std::to_string(i));
  const std::string packed = run({"zstd", "--no-check"}, {.input = steps}).out;
  EXPECT_THAT(read(packed.substr(0, packed.size() / 2)).size(),
              ::testing::AllOf(::testing::Gt(5000), ::testing::Lt(20000)));
}

TEST_F(Reader, DeliversWhatComesBeforeABadLine) {
  EXPECT_THAT(error_for(header + insn() + "\n" + insn() + "oops\n" + insn()),
              HasSubstr("t.jsonl:5: the line is not valid JSON"));
  EXPECT_EQ(sink_.steps().size(), 2);
}

TEST_F(Reader, RefusesWhatIsNoTrace) {
  for (const char* text : {"\177ELF\2\1", "[1,2]\n", "{\"a\":1}\n", "{\n \"a\": 1\n}\n"})
    EXPECT_THAT(error_for(text), HasSubstr("t.jsonl:1: this is not a ripwalk trace"));
  EXPECT_THAT(error_for("\n\n"), HasSubstr("holds no trace records"));
  EXPECT_THAT(error_for(R"({"type":"header","format":"ripwalk","version":2})"),
              HasSubstr("use a newer ripwalk"));
  EXPECT_THAT(error_for(header + insn() + header), HasSubstr(":3: a header in the middle"));
}

TEST_F(Reader, RefusesInputPastItsLimits) {
  EXPECT_THAT(error_for(header + std::string(max_record_size + 1, 'x')),
              HasSubstr(":2: the line is longer than the limit of 64 MiB"));
  EXPECT_THAT(error_for(header + std::string(200, '[') + std::string(200, ']') + "\n"),
              HasSubstr(":2: the line is nested deeper than the limit of 128"));
}

TEST_F(Reader, JoinsTheEntriesThatTheFirstReleaseWroteForALongAccess) {
  const auto entries = [](uint64_t start, uint64_t size) {
    std::string text;
    for (uint64_t at = start; at < start + size; at += 4096)
      text += fmt::format(R"({{"addr":"{:#x}","size":4096,"var":"table"}},)", at);
    return text;
  };
  constexpr uint64_t start = 0x7f0000000000;
  constexpr uint64_t gibibyte = 1 << 30;
  std::string valued;
  for (int i = 0; i < 256; ++i)
    valued += R"({"addr":"0x1","size":4096,"value":")" + std::string(8192, '0') + R"("},)";
  const std::string line =
      insn(R"(,"writes":[)" + valued + entries(start, 5 * gibibyte + 8192) + entries(0x1000, 4096) +
           R"({"addr":"0x1","size":1,"value":"0x2"}])");
  ASSERT_GT(line.size(), max_record_size);
  const auto& steps = read(insn() + line + insn());
  ASSERT_EQ(steps.size(), 3);
  const auto writes = steps[1].writes().subspan(256);
  ASSERT_EQ(writes.size(), 8);
  for (size_t i = 0; i < 6; ++i) {
    EXPECT_EQ(writes[i].address.value, start + i * gibibyte);
    EXPECT_EQ(writes[i].size, i < 5 ? gibibyte : 8192);
    EXPECT_EQ(writes[i].var->text, "table");
  }
  EXPECT_EQ(writes[7].value.word, 2);
}

TEST_F(Reader, RefusesValuesThatBreakTheModel) {
  const std::pair<const char*, const char*> cases[] = {
      {R"(,"regs":{"rax":"0x11112222333344445"})", "rax"},
      {R"(,"regs":{"rax":"0x"})", "rax"},
      {R"(,"regs":{"rax":1})", "rax"},
      {R"(,"regs":{"rax":"0x1","rax":"0x2"})", "rax"},
      {R"(,"regs":{"xmm0":"00"})", "xmm0"},
      {R"(,"reads":[{"addr":"0x1","size":1,"value":"0x100"}])", "value"},
      {R"(,"reads":[{"addr":"0x1","size":3,"value":"00zz00"}])", "value"},
      {R"(,"reads":[{"addr":"0x1","size":0}])", "size"},
      {R"(,"reads":[{"addr":"0x1","size":4097,"value":"00"}])", "size"},
      {R"(,"reads":[{"addr":"0x1","size":1073741825}])", "size"},
      {R"(,"reads":[{"addr":"0xffffffffffffffff","size":8}])", "size"},
      {R"(,"writes":[{"size":8}])", "addr"},
      {R"(,"syscall":{"name":"read","args":[],"types":["int32"]})", "types"},
  };
  for (const auto& [effects, field] : cases)
    EXPECT_THAT(error_for(insn() + insn(effects)), HasSubstr(":2: \"" + std::string(field) + '"'));
  EXPECT_THAT(error_for(insn("", std::string(32, '9'))), HasSubstr("\"bytes\" should be 1 to 15"));
  EXPECT_THAT(error_for(insn("", "c3", 0)), HasSubstr("\"thread\" should be"));
}

}  // namespace
}  // namespace ripwalk::trace
