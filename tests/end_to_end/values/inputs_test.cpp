#include "tests/end_to_end/values/recording.h"

namespace ripwalk::testing {
namespace {

class Inputs : public ::testing::Test {
 protected:
  Recording record(const Words& how = {"record"}) const {
    write_file(data_, std::string(5000, '.') + "A");
    return Recording({fixture("values/inputs"), data_, "x3"}, how);
  }

  const TempFolder folder_;
  const std::string data_ = folder_ / "data";
};

TEST_F(Inputs, ComeBeforeConstants) {
  const Recording trace = record();
  const Json answer = trace.json("why", {line_in("inputs.c", "prints"), "total"});
  EXPECT_EQ(answer["value"].hex(), 1000U + 'A' * 3);
  const Json origins = answer["origins"];
  ASSERT_GE(origins.size(), 2U);
  EXPECT_EQ(origins[0]["input"],
            Json::parse(R"({"kind":"file","path":")" + data_ + R"(","offset":5000})"));
  EXPECT_EQ(origins[1]["input"], Json::parse(R"({"kind":"argument","index":2,"offset":1})"));
  EXPECT_THAT(
      trace.text("why", {line_in("inputs.c", "prints"), "total"}),
      AllOf(HasSubstr("offset 5000 of the file"), HasSubstr("offset 1 of argv[2], \"x3\"")));
}

TEST_F(Inputs, HaveNoSavesAndRestoresInTheirChain) {
  const Json chain = record().json("why", {line_in("inputs.c", "prints"), "total"})["chain"];
  EXPECT_THAT(column(chain.items(), "src"), Contains(line_in("inputs.c", "the total")));
  EXPECT_THAT(column(chain.items(), "asm"), Each(Not(::testing::ContainsRegex("^(push|pop) "))));
}

TEST_F(Inputs, AreFoundFromPrintedText) {
  for (const Words& how : {Words{"record"}, Words{"run"}}) {
    const Recording trace = record(how);
    for (const std::string text : {"total=1195", "half 597.50"})
      EXPECT_THAT(column(trace.json("why", {"--printed", text})["chain"].items(), "src"),
                  Contains(line_in("inputs.c", "the total")))
          << how[0] << ' ' << text;
    expect_refusal(trace.ask("why", {"--printed", "total=7"}), 2, {"nothing in the trace prints"});
    expect_refusal(trace.ask("why", {"end", "rax", "--printed", "total"}), 2, {"one or the other"});
  }
}

TEST(PrintedText, StaysTextAtTheSizeOfALongDouble) {
  const Recording trace({"/bin/echo", "early text"}, {"record"});
  EXPECT_THAT(trace.text("why", {"--printed", "early text"}),
              AllOf(HasSubstr("= \"early text\" before step"), Not(HasSubstr("nan"))));
}

TEST_F(Inputs, OfOnePrintedCharacterAreAboutThatByteAlone) {
  EXPECT_EQ(record().json("why", {"--printed", "#"})["value"].hex(), uint64_t{'#'});
}

TEST_F(Inputs, LeadOnThroughTheIndexOfATable) {
  const Json answer = record().json("why", {"--printed", "cube 27"});
  EXPECT_THAT(column(answer["origins"].items(), "name"), ElementsAre("cubes[3]"));
  EXPECT_THAT(column(answer["address"]["chain"].items(), "src"),
              Contains(line_in("inputs.c", "looks up")));
}

}  // namespace
}  // namespace ripwalk::testing
