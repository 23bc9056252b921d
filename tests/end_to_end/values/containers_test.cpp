#include "tests/end_to_end/values/recording.h"

namespace ripwalk::testing {
namespace {

using ::testing::ContainsRegex;

TEST(SystemHeaders, AreFoldedButTheirCallbacksAreNot) {
  const TracedRun folded = trace({}, {fixture("values/containers")});
  // g++ 14 inlines some even at -O0, and then there is no call to fold.
  auto not_inlined = folded.steps;
  std::erase_if(not_inlined, [](const Json& step) { return step.has("inlined"); });
  ASSERT_FALSE(not_inlined.empty());
  EXPECT_THAT(column(not_inlined, "src"), Each(Not(HasSubstr("/include/"))));
  EXPECT_THAT(column(folded.steps, "src"), Contains(line_in("containers.cpp", "compares")));
  EXPECT_THAT(column(folded.of_type("folded"), "function"), Contains(HasSubstr("::push_back(")));

  for (const Words& options : {Words{"--libs"}, Words{"--function", "push_back"}})
    EXPECT_THAT(column(trace(options, {fixture("values/containers")}).steps, "src"),
                Contains(HasSubstr("stl_vector.h")));
}

TEST(SystemHeaders, AreShownWhereTheProgramsOwnCodeIsInlinedInThem) {
  EXPECT_THAT(column(trace({}, {fixture("values/containers_O2")}).steps, "src"),
              Contains(line_in("containers.cpp", "compares")));
}

TEST(Containers, ShowWhatTheyHold) {
  for (const std::string build : {"containers", "containers_O2"}) {
    const Recording trace({fixture("values/" + build)});
    const std::string at = "containers.cpp:20";
    EXPECT_THAT(trace.text("state", {at}),
                AllOf(HasSubstr("numbers = {10, 20, 30}"), HasSubstr("title = \"a title too long"),
                      HasSubstr("int[4] ← numbers"),
                      HasSubstr("allocated at " + line_in("containers.cpp", "grows"))))
        << build;
    EXPECT_EQ(trace.json("why", {at, "numbers[2]"})["value"].hex(), 30U) << build;
  }
}

TEST(VirtualCall, IsNamedTheFirstTime) {
  const Recording trace({fixture("values/containers")}, {"run"});
  EXPECT_THAT(trace.text("show", {}), ContainsRegex(R"(call r[a-z]+ to Square::area\(\) const)"));
}

}  // namespace
}  // namespace ripwalk::testing
