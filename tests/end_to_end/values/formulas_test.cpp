#include <fmt/format.h>

#include <sstream>

#include "tests/end_to_end/values/recording.h"

namespace ripwalk::testing {
namespace {

class Formulas : public ::testing::TestWithParam<std::string> {};

TEST_P(Formulas, GiveWhatTheProgramPrints) {
  const Recording trace({fixture("values/formulas_" + GetParam())}, {"run"});
  std::vector<std::string> records = lines_of(trace.ask("show", {"--format", "jsonl"}).out);
  std::erase_if(records,
                [](const std::string& one) { return !one.starts_with(R"({"type":"insn")"); });
  size_t known = 0;
  std::istringstream printed(trace.outcome.out);
  for (std::string name, value; printed >> name >> value;) {
    // clang 19's expression for it doesn't wrap at 32 bits, so gdb shows the wrong value too.
    if (GetParam() == "clang" && name == "wrapped") continue;
    const auto nop = std::ranges::find_if(records, [&](const std::string& record) {
      return record.find("find_" + name + '+') != std::string::npos &&
             record.find(R"("asm":"nop")") != std::string::npos;
    });
    ASSERT_NE(nop, records.end()) << name;
    const std::string step = std::to_string(nop - records.begin());
    const std::string answer = trace.text("why", {step, name});
    if (!answer.starts_with(name + " = ")) continue;
    EXPECT_THAT(answer, ::testing::ContainsRegex(fmt::format("^{} = {}[, ]", name, value)));
    ++known;
  }
  EXPECT_GE(known, 3U);
}

INSTANTIATE_TEST_SUITE_P(Locals, Formulas, ::testing::Values("gcc", "clang", "32"));

}  // namespace
}  // namespace ripwalk::testing
