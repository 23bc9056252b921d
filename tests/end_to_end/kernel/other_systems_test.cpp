// Systems whose ptrace differs from the usual give the same trace.
#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

struct OnAnotherSystem : EngineTest {
  static void expect_same_steps(const std::string& system, const Words& options) {
    const Words program = {fixture("kernel/after_calls")};
    const TracedRun usual = traced(options, program);
    const TracedRun other =
        trace(with_engine(options), program,
              {.environment = Words{"LD_PRELOAD=" + fixture("kernel/libother_system.so"),
                                    "SYSTEM=" + system, "ASAN_OPTIONS=verify_asan_link_order=0"}});
    EXPECT_EQ(other.status, 0) << other.err;
    EXPECT_GT(usual.steps.size(), 50U);
    EXPECT_EQ(column(other.steps, "loc"), column(usual.steps, "loc"));
  }
};

TEST_P(OnAnotherSystem, ATrapBeforeTheInstructionIsNoStep) { expect_same_steps("fred", {}); }

TEST_P(OnAnotherSystem, AnEngineStandsInForDebugRegisters) {
  expect_same_steps("no_debug_registers", {});
}

TEST_P(OnAnotherSystem, TheVdsosGetrandomIsTracedWhole) {
  const TracedRun run = traced({"--libs", "--skip", "dl*"}, {fixture("kernel/vdso_random")});
  if (run.out == "skipped\n") GTEST_SKIP() << "the vDSO has no getrandom";
  EXPECT_EQ(run.status, 0);
  EXPECT_GT(run.steps.size(), 2000U);
  EXPECT_THAT(column(run.of_type("state"), "reason"), ElementsAre("start"));
}

INSTANTIATE_FOR_EACH_ENGINE(OnAnotherSystem);

}  // namespace
}  // namespace ripwalk::testing
