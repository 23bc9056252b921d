#include <sstream>

#include "tests/end_to_end/values/recording.h"

namespace ripwalk::testing {
namespace {

struct Bug {
  std::string name;
  std::string kind;
  // Lines, by their comments.
  std::string culprit;
  std::string allocated;
  std::string freed;
};

void PrintTo(const Bug& bug, std::ostream* out) { *out << bug.name; }

std::string line(const std::string& comment) {
  return comment.empty() ? "" : line_in("heap_bugs.c", comment);
}

// What follows the trace in the `why` command that ripwalk has suggested.
Words suggested_question(const Recording& trace) {
  for (const std::string& said : lines_of(trace.outcome.err))
    if (const std::string start = "  ripwalk why " + trace.path(); said.starts_with(start)) {
      std::istringstream words(said.substr(start.size()));
      return {std::istream_iterator<std::string>(words), {}};
    }
  throw std::runtime_error("no question was suggested: " + trace.outcome.err);
}

class HeapBugs : public ::testing::TestWithParam<std::tuple<std::string, Bug>> {};

TEST_P(HeapBugs, AreNamedByTheSuggestedQuestion) {
  const auto& [compiler, bug] = GetParam();
  const Recording trace({fixture("values/heap_bugs_" + compiler), bug.name});
  const Words question = suggested_question(trace);
  const Json fault = trace.json("why", question)["fault"];
  EXPECT_EQ(fault["kind"].text(), bug.kind);
  if (!bug.culprit.empty()) {
    EXPECT_EQ(fault["src"].text(), line(bug.culprit));
  }
  EXPECT_EQ(fault["block"]["allocated"]["src"].text(), line(bug.allocated));
  EXPECT_EQ(fault["block"]["freed"]["src"].text(), line(bug.freed));
  EXPECT_THAT(trace.text("why", question),
              AllOf(HasSubstr("The cause"), HasSubstr(line(bug.allocated))));
}

INSTANTIATE_TEST_SUITE_P(
    Why, HeapBugs,
    ::testing::Combine(
        ::testing::Values("gcc", "clang"),
        ::testing::Values(Bug{"stale_write", "freed", "writes to the order", "allocates the order",
                              "frees the order"},
                          Bug{"stale_read", "freed", "", "allocates the series", "frees the order"},
                          Bug{"off_by_one", "past_end", "fills the numbers",
                              "allocates the numbers"},
                          Bug{"unset_field", "uninitialised", "", "allocates two series"},
                          Bug{"overrun", "past_end", "sets a number", "allocates the numbers"},
                          Bug{"long_name", "past_end", "copies the name", "allocates the numbers"},
                          Bug{"double_free", "double_free", "frees it again", "allocates the order",
                              "frees the order"},
                          Bug{"bad_free", "bad_free", "frees the order", "allocates the order"})),
    [](const auto& test) { return std::get<0>(test.param) + '_' + std::get<1>(test.param).name; });

TEST(StaleWrite, IsToldInTheProgramsWords) {
  const Recording trace({fixture("values/heap_bugs_gcc"), "stale_write"});
  EXPECT_GT(trace.json("why", {"end", "fault"})["step"].number(), 3'000'000);
  EXPECT_THAT(trace.text("why", {"end", "fault"}),
              AllOf(HasSubstr("order->price is 8 bytes into a 16-byte Order"),
                    HasSubstr("that was 8 bytes into a 16-byte Customer, allocated at " +
                              line("allocates the customer"))));
}

TEST(HeapBugsInFoldedCalls, AreNamedToo) {
  for (const auto& [bug, culprit] : {std::pair{"stale_write", "writes to the order"},
                                     {"long_name", "copies the name"},
                                     {"double_free", "frees it again"}}) {
    const Recording trace({fixture("values/heap_bugs_gcc"), bug}, {"run"});
    EXPECT_EQ(trace.json("why", suggested_question(trace))["fault"]["src"].text(), line(culprit))
        << bug;
  }
}

TEST(PointerIntoAMovedBlock, IsNotBlamed) {
  const Recording trace({fixture("values/heap_bugs_gcc"), "moved_block"});
  const Json answer = trace.json("why", {"end", "fault"});
  EXPECT_THAT(column(answer["origins"].items(), "src"), ElementsAre(line("sets a number")));
  EXPECT_FALSE(answer.has("fault")) << answer["fault"];
}

TEST(SmashedCanary, LeadsToTheWrite) {
  const Recording trace({fixture("values/heap_bugs_gcc"), "smash"});
  const Json fault = trace.json("why", suggested_question(trace))["fault"];
  EXPECT_EQ(fault["kind"].text(), "canary");
  EXPECT_EQ(fault["src"].text(), line("fills the numbers"));
  EXPECT_THAT(trace.text("why", suggested_question(trace)),
              HasSubstr("in the frame of smash, just past the end of the 40-byte array numbers"));
}

// The longer text makes an impossible address, at which `ret` itself faults.
TEST(OverwrittenReturnAddress, LeadsToTheCopy) {
  for (const char* command : {"run", "record"})
    for (const size_t letters : {28, 40}) {
      const Recording trace({fixture("page/overrun"), std::string(letters, 'A')}, {command});
      const Json fault = trace.json("why", suggested_question(trace))["fault"];
      EXPECT_EQ(fault["kind"].text(), "return_address") << command << ' ' << letters;
      EXPECT_EQ(fault["src"].text(), "overrun.c:6");
      EXPECT_EQ(fault["frame"].text(), "keep");
      EXPECT_THAT(column(fault["arrays"].items(), "name"), ElementsAre("copy"));
    }
}

}  // namespace
}  // namespace ripwalk::testing
