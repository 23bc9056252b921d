#include <map>
#include <set>
#include <utility>

#include "tests/end_to_end/query/saved_trace.h"

namespace ripwalk::testing {
namespace {

using Counts = std::map<std::string, int64_t>;

// The fixture's own functions, as callgrind_annotate lists them.
Counts annotated(const std::string& profile, const std::string& inclusive) {
  const Outcome outcome = run(
      {"callgrind_annotate", "--auto=no", "--threshold=100", "--inclusive=" + inclusive, profile});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, IsEmpty());
  const std::string file = "profile.c:";
  Counts counts;
  for (std::string line : lines_of(outcome.out)) {
    const size_t at = line.find(file);
    if (at == std::string::npos) continue;
    const std::string name = line.substr(at + file.size());
    std::erase(line, ',');
    // Callgrind calls the inner calls of a recursion f'2.
    counts[name.substr(0, name.find_first_of(" '"))] += std::stoll(line);
  }
  return counts;
}

Counts from_stats(const SavedTrace& trace, const std::string& field) {
  const Json functions = trace.json("stats")["functions"];
  Counts counts;
  for (const std::string& name : functions.keys())
    if (functions[name]["self"].number() > 0) counts[name] = functions[name][field].number();
  return counts;
}

TEST(Callgrind, CountsTheSameInstructionsInEachFunction) {
  for (const char* name : {"query/profile", "query/profile_O2"}) {
    const SavedTrace trace({}, {fixture(name)});
    const std::string theirs = trace.folder / "theirs";
    const Outcome valgrind = run({"valgrind", "--tool=callgrind", "--skip-plt=no",
                                  "--callgrind-out-file=" + theirs, fixture(name)});
    ASSERT_EQ(valgrind.status, 0) << valgrind.err;
    const Counts expected = annotated(theirs, "no");
    ASSERT_EQ(expected.size(), 6U);
    EXPECT_EQ(from_stats(trace, "self"), expected);
    trace.text("show", {"--format", "callgrind", "-o", trace.folder / "ours"});
    EXPECT_EQ(annotated(trace.folder / "ours", "no"), expected);
  }
}

TEST(Callgrind, GivesNamesakesNumbersOfTheirOwn) {
  const SavedTrace trace({"--libs"}, {fixture("query/namesakes"), "1"});
  std::set<std::string> numbers;
  for (const std::string& line : lines_of(trace.text("show", {"--format", "callgrind"})))
    if (line.ends_with(") helper")) numbers.insert(line.substr(line.find('(')));
  EXPECT_EQ(numbers.size(), 2U);
}

TEST(Perfetto, KeepsEachTrackWithinTheDepthThatItDraws) {
  const SavedTrace trace({}, {fixture("query/namesakes"), "1200"});
  std::map<int64_t, Words> open;
  int helpers = 0;
  const Json document = Json::parse(trace.text("show", {"--format", "perfetto"}));
  for (const Json& event : document["traceEvents"].items()) {
    Words& slices = open[event["tid"].number()];
    if (event["ph"].text() == "B") slices.push_back(event["name"].text());
    ASSERT_LT(slices.size(), 512U);
    if (event["ph"].text() != "E") continue;
    ASSERT_EQ(slices.at(slices.size() - 1), event["name"].text());
    helpers += slices.back() == "helper";
    slices.pop_back();
  }
  EXPECT_EQ(helpers, 1200);
  EXPECT_EQ(open.size(), 3U);
}

TEST(Profiles, CountAColdPieceAsItsFunction) {
  const SavedTrace trace({"--function", "validate"}, {fixture("query/cold")});
  ASSERT_THAT(trace.steps_in("validate.cold"), Not(IsEmpty()));
  const Json validate = trace.json("stats")["functions"]["validate"];
  EXPECT_EQ(validate["calls"].number(), 1);
  EXPECT_EQ(validate["total"].number(), std::ssize(trace.steps));
  EXPECT_THAT(trace.text("show", {"--format", "folded"}), Not(HasSubstr(".cold")));
}

TEST(Callgrind, HasInclusiveCounts) {
  const SavedTrace trace({}, {fixture("query/profile")});
  trace.text("show", {"--format", "callgrind", "-o", trace.folder / "ours"});
  const Counts inclusive = annotated(trace.folder / "ours", "yes");
  for (const char* name : {"main", "sort", "digits"})
    EXPECT_EQ(inclusive.at(name), from_stats(trace, "total").at(name)) << name;
}

TEST(FoldedStacks, CountEachStepOnceUnderItsCallers) {
  EXPECT_EQ(SavedTrace({}, {fixture("walkthroughs/call")}).text("show", {"--format", "folded"}),
            "main 6\nmain;return_zero() 5\n");

  const SavedTrace trace({}, {fixture("query/profile")});
  Counts stacks;
  size_t total = 0;
  for (const std::string& line : lines_of(trace.text("show", {"--format", "folded"})))
    total += stacks[line.substr(0, line.rfind(' '))] = std::stoll(line.substr(line.rfind(' ')));
  EXPECT_EQ(total, trace.steps.size());
  EXPECT_EQ(stacks["main;sort;qsort;compare"], trace.steps_in("compare").size());
  EXPECT_EQ(stacks["main;digits"], trace.steps_in("digits").size());  // after the longjmp
}

TEST(FoldedStacks, StayShortUnderDeepRecursion) {
  const Outcome outcome = run_ripwalk(
      {"run", "--format", "folded", "-o", "-", fixture("query/origins"), "deep_recursion"});
  size_t deepest = 0;
  for (const std::string& line : lines_of(outcome.out))
    deepest = std::max<size_t>(deepest, std::ranges::count(line, ';'));
  EXPECT_EQ(deepest, 1024U);
}

TEST(Perfetto, HasSlicesThatNestAndLastAsLongAsTheirSteps) {
  const SavedTrace trace({}, {fixture("query/profile")});
  std::vector<Json> open;
  Counts lengths;
  int64_t now = 0;
  for (const Json& event :
       Json::parse(trace.text("show", {"--format", "perfetto"}))["traceEvents"].items()) {
    EXPECT_LE(std::exchange(now, event["ts"].number()), event["ts"].number());
    if (event["ph"].text() == "B") open.push_back(event);
    if (event["ph"].text() != "E") continue;
    ASSERT_FALSE(open.empty());
    EXPECT_EQ(event["name"], open.back()["name"]);
    lengths[event["name"].text()] += now - open.back()["ts"].number();
    open.pop_back();
  }
  EXPECT_TRUE(open.empty());
  for (const char* name : {"main", "sort", "compare"})
    EXPECT_EQ(lengths[name], from_stats(trace, "total").at(name)) << name;
}

TEST(Tenet, GivesEachStepsRipWithTheEffectsOfTheOneBefore) {
  const SavedTrace trace({}, {fixture("walkthroughs/call")});
  const Words lines = lines_of(trace.text("show", {"--format", "tenet"}));
  ASSERT_EQ(lines.size(), 11U);
  EXPECT_EQ(std::ranges::count(lines[0], '='), 17);
  const std::string rsp = trace.steps[2]["regs"]["rsp"].text();
  EXPECT_EQ(lines[3], "rsp=" + rsp + ",rip=0x401106,mw=" + rsp + ":1a11400000000000");
  EXPECT_THAT(lines,
              Each(::testing::MatchesRegex(
                  "(r[a-z0-9]+=0x[0-9a-f]+,)*rip=0x[0-9a-f]+(,m[rw]=0x[0-9a-f]+:[0-9a-f]+)*")));

  EXPECT_THAT(SavedTrace({}, {fixture("walkthroughs/five32")}).text("show", {"--format", "tenet"}),
              AllOf(HasSubstr("\neax=0x5,eip=0x"), Not(HasSubstr("r8"))));
}

TEST(Exports, AreTheSameFromARunAndFromItsTrace) {
  const SavedTrace trace({}, {fixture("walkthroughs/call")});
  for (const char* format : {"perfetto", "folded", "callgrind"}) {
    const Outcome live =
        run_ripwalk({"run", "--format", format, "-o", "-", fixture("walkthroughs/call")});
    EXPECT_EQ(live.out, trace.text("show", {"--format", format}));
  }
}

}  // namespace
}  // namespace ripwalk::testing
