#include <algorithm>
#include <sstream>

#include "tests/end_to_end/query/saved_trace.h"

namespace ripwalk::testing {
namespace {

using ::testing::UnorderedElementsAreArray;

struct Way {
  std::string name;
  std::string kind;
  Words lines;  // by their comments
};

void PrintTo(const Way& way, std::ostream* out) { *out << way.name; }

Json why_probed(const SavedTrace& trace) {
  return trace.json("why", {std::to_string(trace.number_of("probe+0x0")), "rdi"});
}

class Origins : public ::testing::TestWithParam<Way> {};

TEST_P(Origins, AreJustTheLinesThatMadeTheValue) {
  const SavedTrace trace({"-f"}, {fixture("query/origins"), GetParam().name});
  const Json answer = why_probed(trace);
  Words expected;
  for (const std::string& comment : GetParam().lines)
    expected.push_back(line_marked("origins.c", comment));
  EXPECT_THAT(column(answer["origins"].items(), "src"), UnorderedElementsAreArray(expected));
  EXPECT_THAT(column(answer["origins"].items(), "kind"), Each(GetParam().kind));

  int64_t newer = INT64_MAX;
  for (const Json& link : answer["chain"].items()) {
    EXPECT_LE(link["step"].number(), std::exchange(newer, link["step"].number()));
    EXPECT_EQ(link["loc"], trace.steps.at(link["step"].number())["loc"]);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Why, Origins,
    ::testing::Values(
        Way{"arithmetic", "constant", {"five", "seven"}},
        Way{"partial_registers", "constant", {"high byte", "low byte"}},
        Way{"flags", "constant", {"left", "right"}}, Way{"conditional_move", "constant", {"kept"}},
        Way{"vector_copy", "constant", {"second of vector"}},
        Way{"string_copy", "constant", {"second of string"}},
        Way{"spread_upwards", "constant", {"spread upwards"}},
        Way{"spread_downwards", "constant", {"spread downwards"}},
        Way{"high_half", "constant", {"high half"}}, Way{"mmx", "constant", {"into mm5"}},
        Way{"library_copy", "constant", {"second of memcpy"}}, Way{"x87", "constant", {"x87 used"}},
        Way{"saved_state", "constant", {"saved in xmm0"}},
        Way{"system_call", "syscall", {"getpid"}}, Way{"unchanged_result", "folded", {"atoi"}},
        Way{"library_write", "folded", {"strcpy"}}, Way{"loop", "constant", {"empty sum"}},
        Way{"stack_address", "stack_address", {"address"}},
        Way{"across_a_handler", "constant", {"before the signal"}},
        Way{"across_callbacks", "constant", {"before qsort"}},
        Way{"from_a_thread", "constant", {"in the thread"}},
        Way{"across_a_fork", "constant", {"before the fork"}}),
    [](const auto& way) { return way.param.name; });

TEST(Why, FindsAnMmxRegisterWhereverTheX87StackHasTurned) {
  const SavedTrace trace({}, {fixture("query/origins"), "mmx"});
  const Words instructions = column(trace.steps, "asm");
  const auto after_pushes = std::ranges::find(instructions, "fldpi") + 1 - instructions.begin();
  EXPECT_THAT(trace.text("why", {std::to_string(after_pushes), "mm5"}),
              AllOf(StartsWith("mm5 = 4660 "), HasSubstr("mm5 = 4660  from rax")));
}

TEST(Why, ShowsTheBitsOfADoubleInAGeneralRegister) {
  const SavedTrace trace({}, {fixture("query/origins"), "double_bits"});
  EXPECT_THAT(trace.text("why", {std::to_string(trace.number_of("probe+0x0")), "rdi"}),
              HasSubstr("rax = 0x4000000000000000 (2.0)  from two"));
}

TEST(Why, EndsAtAnArgumentOfMain) {
  const Json origin = why_probed(SavedTrace({}, {fixture("query/origins")}))["origins"][0];
  EXPECT_EQ(origin["kind"].text(), "argument");
  EXPECT_EQ(origin["parameter"].text(), "argc");
  EXPECT_EQ(origin["value"].hex(), 1U);
}

TEST(Why, EndsAtStaticDataThatNoStepWrote) {
  const Json origin =
      why_probed(SavedTrace({}, {fixture("query/origins"), "static_data"}))["origins"][0];
  EXPECT_EQ(origin["kind"].text(), "earlier");
  EXPECT_EQ(origin["name"].text(), "initialised");
  EXPECT_EQ(origin["value"].hex(), 99U);
}

TEST(Why, CountsTheRoundsOfALoopInsteadOfListingThem) {
  const std::vector<Json> chain =
      why_probed(SavedTrace({}, {fixture("query/origins"), "loop"}))["chain"].items();
  ASSERT_EQ(chain.size(), 6U);  // two moves, three rounds and the start
  EXPECT_EQ(chain[4]["repeats"].number(), 497);
}

TEST(Why, StopsWhenTheAnswerHasNoRoomLeft) {
  const SavedTrace trace({"--all"}, {fixture("walkthroughs/decision"), "12"});
  // What the loader has worked out, from many places.
  size_t stopped = 0;
  for (const char* step : {"20000", "40000", "60000", "80000"})
    for (const char* reg : {"rax", "rdx", "rsi", "rdi"}) {
      const Json all = trace.json("why", {step, reg, "--limit", "0"});
      const Json few = trace.json("why", {step, reg, "--limit", "1"});
      EXPECT_FALSE(all.has("stopped_early"));
      EXPECT_EQ(few["origins"].items().size(), 1U);
      if (!few.has("stopped_early")) continue;
      ++stopped;
      EXPECT_THAT(trace.text("why", {step, reg, "--limit", "1"}), HasSubstr("at least "));
    }
  EXPECT_GT(stopped, 0U);
}

struct Crash {
  std::string name;
  Words command;
  std::string line;
};

void PrintTo(const Crash& crash, std::ostream* out) { *out << crash.name; }

class Crashes : public ::testing::TestWithParam<Crash> {};

TEST_P(Crashes, SuggestACommandThatLeadsToTheLineToBlame) {
  Words command = GetParam().command;
  command[0] = fixture("query/" + command[0]);
  const SavedTrace trace({"--last", "100000"}, command);
  const std::string suggestion = "ripwalk why " + trace.path() + " end ";
  const size_t at = trace.recording.err.find(suggestion);
  ASSERT_NE(at, std::string::npos) << trace.recording.err;
  std::string place;
  std::istringstream(trace.recording.err.substr(at + suggestion.size())) >> place;

  const std::string blamed = line_marked("null.c", GetParam().line);
  EXPECT_EQ(trace.json("why", {"end", place})["chain"].items().back()["src"].text(), blamed);
  EXPECT_THAT(trace.text("why", {"end", place}),
              AllOf(HasSubstr(blamed), HasSubstr(GetParam().line)));
}

INSTANTIATE_TEST_SUITE_P(
    Why, Crashes,
    ::testing::Values(Crash{"load", {"null"}, "stores the null"},
                      Crash{"optimised", {"null_O2"}, "stores the null"},
                      Crash{"in_32_bits", {"null32"}, "stores the null"},
                      Crash{"call", {"null", "call"}, "clears the function"},
                      Crash{"division", {"null", "divide"}, "clears the divisor"},
                      Crash{"in_a_library", {"null", "library"}, "clears the name"}),
    [](const auto& crash) { return crash.param.name; });

TEST(Why, BlamesTheIndexOrTheArrayWhicheverIsWild) {
  const auto blamed = [](const Words& arguments) {
    const SavedTrace trace({}, Words{fixture("query/index")} + arguments);
    EXPECT_THAT(trace.recording.err, HasSubstr(" end fault\n"));
    return trace.json("why", {"end", "fault"})["origins"][0]["src"].text();
  };
  EXPECT_EQ(blamed({}), line_marked("index.c", "spoils the index"));
  EXPECT_EQ(blamed({"null"}), line_marked("index.c", "clears the array"));
}

TEST(Why, SuggestsNoLargerLastIfNothingWasDropped) {
  const SavedTrace trace({"--last", "100000"}, {fixture("query/null")});
  EXPECT_EQ(trace.json("why", {"end", "r15"})["origins"][0]["kind"].text(), "earlier");
  EXPECT_THAT(trace.text("why", {"end", "r15"}), ::testing::Not(HasSubstr("--last")));
}

TEST(Why, SaysWhenTheStoreFellOutOfALastTrace) {
  const SavedTrace trace({"--last", "100"}, {fixture("query/null")});
  EXPECT_EQ(trace.json("why", {"end", "rax"})["origins"][0]["kind"].text(), "earlier");
  EXPECT_THAT(trace.text("why", {"end", "rax"}), HasSubstr("--last"));
}

TEST(Why, TakesVariablesAddressesAndFlags) {
  const SavedTrace trace({}, {fixture("query/null")});
  const Json by_name = trace.json("why", {"end", "second"});
  const std::string store = line_marked("null.c", "stores the null");
  EXPECT_EQ(by_name["origins"][0]["src"].text(), store);
  EXPECT_EQ(trace.json("why", {"end", by_name["chain"][0]["addr"].text()})["chain"],
            by_name["chain"]);
  EXPECT_EQ(trace.json("why", {"end", "settings.parts"})["origins"][0]["src"].text(),
            line_marked("null.c", "clears the divisor"));
  EXPECT_THAT(trace.json("why", {"end", "zf"})["chain"][0]["asm"].text(), StartsWith("cmp"));
  EXPECT_EQ(run_shell("ripwalk why - end rax < <(cat " + trace.path() + ")").out,
            trace.text("why", {"end", "rax"}));
}

TEST(Why, SaysWhatWouldBeValid) {
  const SavedTrace trace({}, {fixture("query/null")});
  const std::string count = std::to_string(trace.steps.size());
  expect_refusal(trace.ask("why", {"99999999", "rax"}), 2, {"0 to " + count, "end"});
  expect_refusal(trace.ask("why", {"soon", "rax"}), 2, {"soon", "end"});
  expect_refusal(trace.ask("why", {"end", "rxa"}), 2, {"rxa", "rax", "second"});
  expect_refusal(trace.ask("why", {"end", "0x1234"}), 2, {"0x1234", "such as 0x"});
  expect_refusal(trace.ask("why", {"end", "0x12g"}), 2, {"0x12g"});
  expect_refusal(trace.ask("why", {"end", "rax", "--thread", "7"}), 2, {"thread 7"});
}

}  // namespace
}  // namespace ripwalk::testing
