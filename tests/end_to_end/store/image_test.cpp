// A .rip file holds the memory that no step touched, and keeps it to itself.
#include <map>
#include <sstream>

#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

struct Printed {
  std::string address;
  std::string bytes;
};

std::map<std::string, Printed> places_in(const std::string& out) {
  std::map<std::string, Printed> places;
  std::istringstream lines(out);
  for (std::string name; lines >> name;) lines >> places[name].address >> places[name].bytes;
  return places;
}

class Image : public ::testing::Test {
 protected:
  // Empty if the trace knows none of them.
  static std::string bytes_at(const std::string& trace, const std::string& address,
                              const std::string& size = "16") {
    const Outcome state =
        run_ripwalk({"state", trace, "end", "--format", "json", "--memory", address + '+' + size});
    if (state.status != 0) {
      EXPECT_THAT(state.err, HasSubstr("nothing touches"));
      return "";
    }
    const std::string bytes = Json::parse(state.out)["memory"][0]["bytes"].text();
    return bytes.find_first_not_of('?') == bytes.npos ? "" : bytes;
  }

  std::string traced(const Words& command) const {
    const Outcome outcome = run_ripwalk(command, how_);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  void expect_as_printed(const std::string& out) const {
    const auto places = places_in(out);
    EXPECT_EQ(places.size(), 9);
    for (const auto& [name, place] : places)
      EXPECT_EQ(bytes_at(trace_, place.address), name == "shared" ? "" : place.bytes) << name;
  }

  TempFolder folder_;
  const std::string trace_ = folder_ / "t.rip";
  const std::string program_ = fixture("store/untouched");
  // The loader reads a little past the end of a name.
  const std::string padding_ = std::string(256, '-');
  const RunOptions how_{.environment = Words{"SECRET=" + padding_ + "open-sesame-4711" + padding_}};
};

TEST_F(Image, HoldsWhatARecordedProgramPrintsOfItself) {
  expect_as_printed(traced({"record", "-o", trace_, program_}));
}

TEST_F(Image, HoldsItInTheDefaultScope) {
  expect_as_printed(traced({"run", "-o", trace_, program_}));
}

TEST_F(Image, HoldsItAfterAnExec) {
  expect_as_printed(traced({"run", "-o", trace_, "/usr/bin/env", program_}));
}

TEST_F(Image, HoldsItUnderAttach) {
  Process target({program_}, {.environment = how_.environment, .piped_input = true});
  target.wait_for_out("environment");
  const Process tracer({ripwalk_path(), "attach", "-o", trace_, std::to_string(target.pid())});
  tracer.wait_for_err("stands in");
  target.close_input();
  EXPECT_EQ(tracer.wait().status, 0);
  const Outcome outcome = target.wait();
  EXPECT_EQ(outcome.status, 0);
  expect_as_printed(outcome.out);
}

TEST_F(Image, PassesIntoNoOtherFormatAndNoExcerpt) {
  const auto places = places_in(traced({"run", "-o", trace_, program_}));
  const Printed& secret = places.at("environment");
  ASSERT_EQ(bytes_at(trace_, secret.address), secret.bytes);

  const std::string jsonl = folder_ / "t.jsonl";
  const std::string excerpt = folder_ / "part.rip";
  traced({"show", trace_, "-o", jsonl});
  traced({"show", trace_, "--steps", "1..", "-o", excerpt});
  EXPECT_THAT(read_file(jsonl), AllOf(Not(HasSubstr("sesame")), Not(HasSubstr(secret.bytes))));
  for (const auto& [name, place] : places)
    for (const std::string& copy : {jsonl, excerpt})
      EXPECT_EQ(bytes_at(copy, place.address), "") << name << " in " << copy;
  // A page's data is packed, but it is no different for having had the image at hand.
  EXPECT_TRUE(traced({"show", trace_, "--format", "html"}) ==
              traced({"show", jsonl, "--format", "html"}));
}

TEST_F(Image, LeavesRoomForTheSteps) {
  const auto places = places_in(traced({"run", "--max-size", "200K", "-o", trace_, program_}));
  EXPECT_EQ(run_ripwalk({"stats", trace_}).err, "");
  EXPECT_EQ(bytes_at(trace_, places.at("global").address), places.at("global").bytes);
  EXPECT_EQ(bytes_at(trace_, places.at("environment").address), "");
}

TEST_F(Image, NeverShowsWhatAnUnseenThreadHasChanged) {
  for (const char* option : {"--function", "--from"}) {
    const Words addresses =
        lines_of(traced({"run", option, "work", "-o", trace_, fixture("store/unseen_writer")}));
    EXPECT_THAT(bytes_at(trace_, addresses.at(0), "1"), ::testing::AnyOf("", "62")) << option;
    EXPECT_EQ(bytes_at(trace_, addresses.at(1), "1"), "63") << option;
  }
}

}  // namespace
}  // namespace ripwalk::testing
