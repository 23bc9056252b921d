// What many end-to-end tests expect.
#pragma once

#include <gmock/gmock.h>

#include "tests/support/files.h"
#include "tests/support/trace.h"

namespace ripwalk::testing {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::Not;
using ::testing::StartsWith;

// A suite whose tests run once under each engine, after INSTANTIATE_FOR_EACH_ENGINE(Suite).
struct EngineTest : ::testing::TestWithParam<std::string> {
  static Words with_engine(const Words& options = {}) {
    return Words{"--engine", GetParam()} + options;
  }

  // An empty environment keeps start-up short.
  static TracedRun traced(const Words& options, const Words& command) {
    return trace(with_engine(options), command, {.environment = Words{}});
  }
};

#define INSTANTIATE_FOR_EACH_ENGINE(Suite)                                    \
  INSTANTIATE_TEST_SUITE_P(Engine, Suite, ::testing::Values("step", "burst"), \
                           [](const auto& engine) { return engine.param; })

// LeakSanitizer needs ptrace itself.
inline Outcome run_ripwalk_without_ptrace(const Words& arguments) {
  return run(Words{fixture("run/forbid_ptrace"), ripwalk_path()} + arguments,
             {.environment = Words{"ASAN_OPTIONS=detect_leaks=0"}});
}

// Bad input gets one line on stderr, which holds all of `words`.
inline void expect_refusal(const Outcome& outcome, int status, const Words& words) {
  EXPECT_EQ(outcome.status, status) << outcome.err;
  EXPECT_THAT(lines_of(outcome.err), ElementsAre(StartsWith("ripwalk: ")));
  for (const std::string& word : words) EXPECT_THAT(outcome.err, HasSubstr(word));
}

}  // namespace ripwalk::testing
