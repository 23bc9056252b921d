#include "tests/end_to_end/engines/comparison.h"

#include <algorithm>

namespace ripwalk::testing {
namespace {

uint64_t number_before(std::string text, std::string_view words) {
  std::erase(text, ',');
  const size_t end = text.rfind(words);
  return std::stoull(text.substr(text.rfind(' ', end - 1)));
}

}  // namespace

Summary Summary::of(const Outcome& outcome) {
  return {number_before(outcome.err, " instructions run"),
          number_before(outcome.err, " of them single-stepped")};
}

Outcome trace_to(const std::string& path, const Words& options, const Words& command) {
  const Words quietly = {"sh", "-c", R"("$@" < /dev/null > /dev/null)", "sh"};
  return run(quietly + Words{ripwalk_path(), "run", "-o", path} + options + Words{"--"} + command,
             {.environment = Words{"PATH=/usr/bin:/bin"}, .folder = "/", .timeout = 280});
}

void expect_engines_agree(const Words& options, const Words& command) {
  const TempFolder folder;
  const auto trace_with = [&](const std::string& engine) {
    return trace_to(folder / (engine + ".jsonl"),
                    Words{"--deterministic", "--engine", engine} + options, command);
  };
  const Outcome stepped = trace_with("step");
  const Outcome burst = trace_with("burst");
  ASSERT_EQ(stepped.status, burst.status) << stepped.err << burst.err;
  expect_same_text(read_file(folder / "step.jsonl"), read_file(folder / "burst.jsonl"));
  EXPECT_LT(10 * Summary::of(burst).stepped, Summary::of(burst).executed) << burst.err;
}

Outcome expect_undisturbed(const Words& options, const Words& command) {
  const Outcome native = run(command);
  const Words with_bursts = {"run", "--engine", "burst", "--format", "jsonl", "-o", "/dev/null"};
  Outcome traced = run_ripwalk(with_bursts + options + Words{"--"} + command);
  EXPECT_EQ(traced.out, native.out);
  EXPECT_EQ(traced.status, native.status) << traced.err;
  return traced;
}

}  // namespace ripwalk::testing
