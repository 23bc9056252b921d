// A thread that sleeps in a page fault holds up neither the other threads nor ripwalk.
#include <csignal>

#include "tests/end_to_end/attach/target.h"
#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

struct ASleeper : ::testing::TestWithParam<std::tuple<std::string, std::string>> {
  void SetUp() override {
    if (run(program(), {.input = "ab"}).out == "skipped\n")
      GTEST_SKIP() << "it can't be served here";
  }

  static Words engine() { return {"--engine", std::get<0>(GetParam())}; }
  static Words program() { return {fixture("attach/stuck"), std::get<1>(GetParam())}; }
  static Words unlimited() { return engine() + Words{"--max-steps", "0"}; }

  static void put_to_sleep(const Process& target) {
    target.send("a");
    target.wait_for_err("stuck");
  }

  static void expect_it_wakes_unharmed(const Process& target) {
    target.send("b");
    const Outcome outcome = target.wait();
    EXPECT_EQ(outcome.out, "42\n");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  }
};

TEST_P(ASleeper, IsServedByAnotherThreadUnderAttach) {
  const Target target(program());
  target.wait_for_err("ready");
  const Attached ripwalk(target, unlimited());
  put_to_sleep(target);
  expect_it_wakes_unharmed(target);

  std::vector<Json> loads = ripwalk.result().steps_in("fault");
  std::erase_if(loads, [](const Json& step) { return !step["asm"].text().starts_with("movzx"); });
  ASSERT_EQ(loads.size(), 1U);
  EXPECT_EQ(loads[0]["reads"].items().at(0)["value"].text(), "0x2a");
}

TEST_P(ASleeper, IsLeftAtCtrlC) {
  const Target target(program());
  target.wait_for_err("ready");
  const Attached ripwalk(target, unlimited());
  put_to_sleep(target);
  const TracedRun run = ripwalk.interrupt();
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.end()["reason"].text(), "interrupted");
  expect_it_wakes_unharmed(target);
}

TEST_P(ASleeper, IsLeftAtACrash) {
  const Target target(program());
  target.wait_for_err("ready");
  const Process ripwalk(
      Words{ripwalk_path(), "attach", "-o", "/dev/null"} + unlimited() + Words{target.id()},
      {.environment = Words{"LD_PRELOAD=" + fixture("attach/libsabotage.so"), "CRASH_AT=10000",
                            "CRASH_IN=request", "ASAN_OPTIONS=verify_asan_link_order=0"}});
  ripwalk.wait_until("it attached", [&] { return target.tracer() != 0; });
  put_to_sleep(target);
  EXPECT_EQ(ripwalk.wait().status, 2);
  expect_it_wakes_unharmed(target);
}

TEST_P(ASleeper, MayBeThereBeforeRipwalk) {
  const Target target(program());
  put_to_sleep(target);
  const TracedRun run = Attached(target, unlimited() + Words{"--duration", "0.3"}).result();
  EXPECT_EQ(run.end()["reason"].text(), "duration");
  expect_it_wakes_unharmed(target);
}

TEST_P(ASleeper, DoesNotOutlastTheDurationOfARun) {
  const TempFolder folder;
  const Target ripwalk(Words{ripwalk_path(), "run", "--duration", "1", "-o", folder / "t.jsonl"} +
                       engine() + program());
  put_to_sleep(ripwalk);
  usleep(1'500'000);
  expect_it_wakes_unharmed(ripwalk);
  EXPECT_EQ(Trace::read(folder / "t.jsonl").end()["reason"].text(), "duration");
}

TEST_P(ASleeper, DoesNotKeepSignalsFromALaunchedProgram) {
  const Target ripwalk(Words{ripwalk_path(), "run", "-o", "/dev/null"} + engine() + program());
  put_to_sleep(ripwalk);
  ripwalk.signal(SIGTERM);
  EXPECT_EQ(ripwalk.wait().status, 128 + SIGTERM);
}

INSTANTIATE_TEST_SUITE_P(Each, ASleeper,
                         ::testing::Combine(::testing::Values("step", "burst"),
                                            ::testing::Values("pager", "file")),
                         [](const auto& way) {
                           return std::get<0>(way.param) + '_' + std::get<1>(way.param);
                         });

}  // namespace
}  // namespace ripwalk::testing
