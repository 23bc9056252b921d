// Runs each program of fixtures/hazards natively, and traced in several ways.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "model/error.h"
#include "tests/support/files.h"
#include "tests/support/trace.h"

namespace ripwalk::testing {
namespace {

struct Way {
  std::string name;
  std::string build;  // the fixture's suffix
  Words options;

  bool has(std::string_view option) const { return std::ranges::count(options, option) != 0; }
};

// Each engine meets each kind of program, each scope, and children both followed and not. Only the
// dynamic loader is never single-stepped, which would take seconds each time.
const Way ways[] = {
    {"step", "", {"--engine", "step"}},
    {"step_all_forks", "", {"--engine", "step", "--all", "-f"}},
    {"step_folded", "_dynamic", {"--engine", "step"}},
    {"burst", "", {"--engine", "burst"}},
    {"burst_all_forks", "_dynamic", {"--engine", "burst", "--all", "-f"}},
    {"burst_folded_forks", "_dynamic", {"--engine", "burst", "-f"}},
};

struct Case {
  std::string hazard;
  Way way;

  friend void PrintTo(const Case& one, std::ostream* out) {
    *out << one.hazard << "__" << one.way.name;
  }
};

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const auto& file : std::filesystem::directory_iterator(source_path("fixtures/hazards"))) {
    if (file.path().extension() != ".c") continue;
    for (const Way& way : ways) {
      // A process has one tracer at most.
      if (file.path().stem() == "own_ptrace" && way.has("-f")) continue;
      cases.push_back({file.path().stem(), way});
    }
  }
  return cases;
}

std::optional<int> stated_count(const std::string& output) {
  const std::string mark = "insns=";
  const size_t at = output.find(mark);
  if (at == output.npos) return std::nullopt;
  return std::stoi(output.substr(at + mark.size()));
}

// Where the line of the first step with these bytes starts. Signal records have bytes too.
size_t find_step(const std::string& jsonl, const std::string& bytes) {
  const std::string field = R"("bytes":")" + bytes;
  for (size_t at = jsonl.find(field); at != jsonl.npos; at = jsonl.find(field, at + 1)) {
    const size_t line = jsonl.rfind('\n', at) + 1;
    if (std::string_view(jsonl).substr(line).starts_with(R"({"type":"insn")")) return line;
  }
  throw Error("the trace has no step " + bytes);
}

// What the first thread ran between the no-ops of REGION. Only the region is parsed, for speed.
Trace region_of(const std::string& jsonl) {
  const size_t begin = jsonl.find('\n', find_step(jsonl, "0f1f80017e7e7e")) + 1;
  Trace region = Trace::parse(jsonl.substr(begin, find_step(jsonl, "0f1f80027e7e7e") - begin));
  std::erase_if(region.steps, [](const Json& step) { return step["thread"].number() != 1; });
  return region;
}

int64_t instructions_in(const Trace& region) {
  auto count = static_cast<int64_t>(region.steps.size());
  for (const Json& folded : region.of_type("folded"))
    if (folded["thread"].number() == 1) count += folded["count"].number();
  return count;
}

class Hazard : public ::testing::TestWithParam<Case> {};

TEST_P(Hazard, BehavesAsItDoesNatively) {
  const auto& [hazard, way] = GetParam();
  const std::string program = fixture("hazards/" + hazard + way.build);
  const RunOptions how{.environment = Words{}, .timeout = 60};
  const Outcome native = run({program}, how);
  ASSERT_EQ(native.status, 0) << native.out;
  if (native.out == "skipped\n") GTEST_SKIP() << "this CPU or kernel doesn't have the hazard";

  const TempFolder folder;
  const Outcome traced =
      run_ripwalk(Words{"run", "-o", folder / "t.jsonl"} + way.options + Words{program}, how);
  EXPECT_EQ(traced.out, native.out);
  ASSERT_EQ(traced.status, 0) << traced.err;

  const std::string jsonl = read_file(folder / "t.jsonl");
  const Json end = Json::parse(jsonl.substr(jsonl.rfind('\n', jsonl.size() - 2) + 1));
  EXPECT_EQ(end["reason"].text(), "exit");
  EXPECT_GT(end["steps"].number(), 0);
  if (const auto count = stated_count(native.out)) {
    const Trace region = region_of(jsonl);
    EXPECT_EQ(instructions_in(region), *count)
        << ::testing::PrintToString(column(region.steps, "asm"));
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Hazard, ::testing::ValuesIn(all_cases()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace ripwalk::testing
