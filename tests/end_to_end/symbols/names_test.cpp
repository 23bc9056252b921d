// The names in a real trace.
#include <gmock/gmock.h>

#include "tests/support/files.h"
#include "tests/support/trace.h"

namespace ripwalk::testing {
namespace {

using namespace ::testing;

// "x=0x5" for each write to a variable with a name.
Words named_writes(const std::vector<Json>& steps) {
  Words found;
  for (const Json& step : steps)
    for (const Json& write : step["writes"].items())
      if (write.has("var")) found.push_back(write["var"].text() + '=' + write["value"].text());
  return found;
}

class NamesOfBuild : public TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Symbols, NamesOfBuild,
                         Values("names", "names_O2", "names_dwarf4", "names_split", "names_clang",
                                "names_clang_O2"));

TEST_P(NamesOfBuild, CoverLocalsStaticsInlinedCodeAndLibraryCalls) {
  const TracedRun run = trace({}, {fixture(std::string("symbols/") + GetParam())});
  ASSERT_EQ(run.status, 0) << run.err;
  Words locals = named_writes(run.steps_in("locals(int)"));
  std::erase(locals, "x=0x1");  // optimised code keeps it in a register
  EXPECT_THAT(locals, ElementsAre("a=0x2", "i=0x0", "a=0x2", "i=0x1", "a=0x3", "i=0x2"));
  EXPECT_THAT(named_writes(run.steps_in("(anonymous namespace)::count_calls()")),
              ElementsAre("calls=0x1", "calls=0x2"));
  EXPECT_THAT(column(run.steps_in("outermost(int)"), "inlined"), Contains("innermost(int)"));
  EXPECT_THAT(column(run.steps_in("outermost(int)"), "src"), Contains("names.cpp:41"));
  EXPECT_THAT(column(run.of_type("folded"), "function"),
              IsSupersetOf({"std::ostream::operator<<(int)", "printf"}));
}

TEST(Names, FollowALibraryThatTakesAnothersPlace) {
  const TracedRun run = trace({"--function", "first", "--function", "second"},
                              {fixture("symbols/host"), fixture("symbols/libfirst.so"), "first",
                               fixture("symbols/libsecond.so"), "second"});
  ASSERT_EQ(run.step_at("first+0x0")["rip"], run.step_at("second+0x0")["rip"]);
  EXPECT_EQ(run.step_at("second+0x0")["src"].text(), "plugin.c:4");
  EXPECT_THAT(named_writes(run.steps), ElementsAre("step=0x1", "next=0x1", "first_count=0x1",
                                                   "step=0x3", "next=0x3", "second_count=0x3"));
}

TEST(Names, CoverEachThreadsOwnVariables) {
  for (const std::string name : {"per_thread", "per_thread_32"})
    EXPECT_THAT(named_writes(trace({"--function", "work"}, {fixture("symbols/" + name)}).steps),
                AllOf(Contains("mark=0x62").Times(2), Contains("slots=0x7").Times(2)))
        << name;
}

TEST(Names, CoverRustsV0Symbols) {
  for (const std::string function : {"classify", "app::classify"}) {
    const TracedRun run = trace({"--function", function}, {fixture("symbols/rust_names")});
    EXPECT_THAT(functions_in(run.steps), IsSupersetOf({"app::classify", "<app::Square>::area"}));
    EXPECT_THAT(named_writes(run.steps), Contains("app::TOTAL=0x9"));
  }
}

TEST(Names, CoverTheDataLabelsOfAssembly) {
  const TracedRun run = trace({}, {fixture("symbols/labels")});
  EXPECT_EQ(run.steps.at(0)["reads"][0]["var"].text(), "seven");
  EXPECT_THAT(named_writes(run.steps), ElementsAre("count=0x7", "pair=0x7", "buffer=0x7"));
}

TEST(Names, ComeFromASeparateDebugFileUnlessItIsDamaged) {
  const TempFolder folder;
  const std::string program = folder / "a program";
  const std::string debug = folder / "a program.debug";
  const std::string original = fixture("symbols/calls");
  ASSERT_EQ(run({"objcopy", "--only-keep-debug", original, debug}).status, 0);
  ASSERT_EQ(run({"objcopy", "-S", "--add-gnu-debuglink=" + debug, original, program}).status, 0);
  const TracedRun whole = trace({}, {program});
  EXPECT_EQ(whole.step_at("leaf+0x0")["src"].text(), "calls.c:15");
  EXPECT_THAT(named_writes(whole.steps), Contains("total=0x2"));

  write_file(folder / "noise", std::string(999, '\x93'));
  ASSERT_EQ(run({"objcopy", "--update-section=.debug_info=" + folder / "noise", debug}).status, 0);
  const TracedRun damaged = trace({}, {program});
  EXPECT_EQ(column(damaged.steps, "loc"), column(whole.steps, "loc"));
  EXPECT_FALSE(damaged.step_at("leaf+0x0").has("src"));
}

}  // namespace
}  // namespace ripwalk::testing
