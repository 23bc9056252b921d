// Sites are freed when there are too many, and the trace doesn't show it.
#include <algorithm>

#include "tests/end_to_end/engines/comparison.h"

namespace ripwalk::testing {
namespace {

// Enough for the sites to be freed once.
const std::string thousands = "170";

// How many generated instructions there are, each of which must follow on from the one before.
uint64_t count_generated(const Words& options) {
  const TempFolder folder;
  const Outcome traced = run_ripwalk(Words{"run", "--engine", "burst", "-o", folder / "t.jsonl"} +
                                     options + Words{fixture("engines/generator"), thousands});
  EXPECT_EQ(traced.status, 0) << traced.err;
  const Words values =
      lines_of(run({"sed", "-nE",
                    R"re(/"loc"/d; s/.*"asm":"mov eax,(0x\w+)","regs":\{"rax":"\1"\}.*/\1/p)re",
                    folder / "t.jsonl"})
                   .out);
  const auto is_gap = [](const std::string& one, const std::string& next) {
    return std::stoul(one, nullptr, 16) + 1 != std::stoul(next, nullptr, 16);
  };
  EXPECT_EQ(std::ranges::adjacent_find(values, is_gap), values.end());
  return values.size();
}

TEST(MuchCode, IsAllRecorded) { EXPECT_EQ(count_generated({}), 170'000U); }

TEST(MuchCode, StaysInTheWindowOfLast) {
  EXPECT_GT(count_generated({"--last", "500000"}), 25'000U);
}

// `show` frees no site.
TEST(MuchCode, ReadsTheSameLiveAsSaved) {
  const TempFolder folder;
  const Words options = {"--engine", "burst", "--deterministic", "--to", "getppid"};
  const Words command = {fixture("engines/generator"), thousands};
  trace_to(folder / "live", options + Words{"--stack"}, command);
  trace_to(folder / "t.jsonl", options, command);
  EXPECT_EQ(run_ripwalk({"show", "--stack", "-o", folder / "saved", folder / "t.jsonl"}).status, 0);
  const Outcome compared = run({"cmp", folder / "live", folder / "saved"});
  EXPECT_EQ(compared.status, 0) << compared.out << compared.err;
}

TEST(MuchCode, TakesNoMoreMemoryForTwiceAsMuch) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer holds on to what is freed";
#endif
  const auto memory_for = [](const std::string& format, const std::string& count) {
    return std::stod(run_ripwalk({"run", "--engine", "burst", "--format", format, "-o", "/dev/null",
                                  fixture("engines/generator"), count})
                         .out);
  };
  for (const char* format : {"jsonl", "text"})
    EXPECT_LT(memory_for(format, "800"), 1.2 * memory_for(format, "400")) << format;
}

}  // namespace
}  // namespace ripwalk::testing
