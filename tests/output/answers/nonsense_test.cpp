// Events that no program could cause, as an edited trace may hold, get an answer or an Error.
#include <gtest/gtest.h>

#include "analysis/filters/excerpt.h"
#include "analysis/last/last_steps.h"
#include "model/error.h"
#include "output/answers/origins_report.h"
#include "output/answers/state_report.h"
#include "output/answers/statistics_report.h"
#include "output/exports/callgrind.h"
#include "output/exports/folded_stacks.h"
#include "output/exports/perfetto.h"
#include "output/exports/tenet.h"
#include "tests/support/files.h"
#include "tests/support/json.h"
#include "tests/support/random_events.h"
#include "trace/jsonl/jsonl_reader.h"
#include "trace/jsonl/jsonl_writer.h"

namespace ripwalk::output {
namespace {

using testing::Json;

class Nonsense : public ::testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    trace::OutputFile file({.path = path});
    trace::JsonlWriter writer(file);
    testing::send_random_events(GetParam(), writer);
    file.close();
  }

  // What a `Writer` makes of the trace after `feed` has passed it on.
  template <typename Writer>
  std::string written(const std::function<void(EventSource&, EventSink&)>& feed = copy_events) {
    trace::JsonlReader reader(path);
    trace::OutputFile file({.path = folder / "out"});
    Writer writer(file);
    feed(reader, writer);
    file.close();
    return testing::read_file(folder / "out");
  }

  static void expect_harmless(const std::string& text) { EXPECT_EQ(text.find('\x1b'), text.npos); }

  testing::TempFolder folder;
  std::string path = folder / "t.jsonl";
};

TEST_P(Nonsense, IsExported) {
  EXPECT_TRUE(Json::parse(written<PerfettoWriter>()).has("traceEvents"));
  expect_harmless(written<CallgrindWriter>());
  expect_harmless(written<FoldedStacksWriter>());
  expect_harmless(written<TenetWriter>());
}

TEST_P(Nonsense, IsCutDown) {
  const auto keep_last = [](EventSource& source, EventSink& sink) {
    analysis::LastSteps last(3, sink);
    copy_events(source, last);
  };
  EXPECT_EQ(testing::parse_jsonl(written<trace::JsonlWriter>(keep_last)).back()["steps"].number(),
            3);
  const auto keep_some = [](EventSource& source, EventSink& sink) {
    analysis::copy_excerpt(source, {.first = 5, .last = 8}, sink);
  };
  EXPECT_EQ(testing::parse_jsonl(written<trace::JsonlWriter>(keep_some)).back()["steps"].number(),
            4);
}

TEST_P(Nonsense, IsAskedAbout) {
  trace::JsonlReader reader(path);
  const analysis::Statistics statistics = analysis::count_trace(reader);
  EXPECT_EQ(Json::parse(statistics_json(statistics))["instructions"].number(),
            statistics.instructions);
  expect_harmless(statistics_text(statistics, 5, {}));

  for (const uint64_t step : {uint64_t{0}, statistics.instructions / 2, statistics.instructions}) {
    reader.rewind();
    const analysis::StateAnswer state = analysis::find_state(reader, {{step}});
    EXPECT_EQ(Json::parse(state_json(state))["step"].number(), step);
    expect_harmless(state_text(state, {}));
    for (const char* place : {"rax", "xmm1", "flags", "st0", "rip", "0x0+0xfffffffffffffff"}) {
      reader.rewind();
      try {
        const analysis::Explanation explanation = analysis::find_origins(reader, {{step}, place});
        EXPECT_TRUE(Json::parse(origins_json(explanation)).has("chain"));
        expect_harmless(origins_text(explanation, {}));
      } catch (const Error& error) {
        EXPECT_TRUE(std::string_view(error.what()).starts_with("nothing touches")) << error.what();
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Nonsense, ::testing::Range(0, 10));

}  // namespace
}  // namespace ripwalk::output
