// With --backtrace, each instruction's frames must be the calls that the trace itself shows.
#include <gmock/gmock.h>

#include "tests/support/files.h"
#include "tests/support/trace.h"

namespace ripwalk::testing {
namespace {

using namespace ::testing;

std::vector<uint64_t> callers(const Json& step) {
  std::vector<uint64_t> found;
  for (const Json& frame : step["backtrace"].items()) found.push_back(frame["rip"].hex());
  found.erase(found.begin());
  return found;
}

// The functions that the first instruction of `function` ran under, with their lines.
Words frames_at(const Trace& trace, const std::string& function) {
  Words found;
  for (const Json& frame : trace.step_at(function + "+0x0")["backtrace"].items())
    if (frame["src"].text().starts_with("calls.c:"))
      found.push_back(function_in(frame) + ' ' + frame["src"].text());
  return found;
}

class Backtraces : public TestWithParam<const char*> {
 protected:
  const TracedRun run = trace({"--backtrace"}, {fixture(std::string("symbols/") + GetParam())});
};
INSTANTIATE_TEST_SUITE_P(Symbols, Backtraces,
                         Values("calls", "calls_O2", "calls_lld", "calls_static", "calls_32"));

TEST_P(Backtraces, GrowAndShrinkWithTheDepth) {
  ASSERT_EQ(run.status, 0) << run.err;
  const size_t outside = callers(run.steps.at(0)).size();
  for (size_t index = 1; index < run.steps.size(); ++index) {
    const Json& before = run.steps[index - 1];
    const Json& step = run.steps[index];
    ASSERT_EQ(step["backtrace"][size_t{0}]["rip"], step["rip"]);
    if (!step["src"].text().starts_with("calls.c:")) continue;
    const std::vector<uint64_t> found = callers(step);
    if (before["asm"].text().starts_with("call") &&
        step["depth"].number() == before["depth"].number() + 1) {
      std::vector<uint64_t> expected = callers(before);
      expected.insert(expected.begin(), before["writes"][size_t{0}]["value"].hex());
      EXPECT_EQ(found, expected) << step["loc"];
    }
    // A signal handler has a trampoline's frame besides.
    const bool in_handler = step["backtrace"].dump().find("on_signal+") != std::string::npos;
    EXPECT_EQ(found.size() - in_handler, outside + step["depth"].number()) << step["loc"];
  }
}

TEST_P(Backtraces, CrossTheLibraryAndSignalFrames) {
  EXPECT_THAT(frames_at(run, "compare"), ElementsAre(StartsWith("compare "), "main calls.c:57"));
  EXPECT_THAT(frames_at(run, "on_signal"),
              ElementsAre(StartsWith("on_signal "), "main calls.c:59"));
  EXPECT_THAT(frames_at(run, "finish"),
              ElementsAre(StartsWith("finish "), "ends_in_call calls.c:49", "main calls.c:64"));
}

}  // namespace
}  // namespace ripwalk::testing
