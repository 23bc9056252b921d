// Ctrl-Z and `fg`, which a shell sends to the whole process group.
#include <csignal>

#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

void await_stop(const Process& ripwalk) {
  ripwalk.wait_until("it stopped", [&] { return ripwalk.state() == 'T'; });
}

struct CtrlZ : EngineTest {
  using Send = void (Process::*)(int) const;

  static void suspend_twice(const Words& options, const Words& command, Send send) {
    Process ripwalk(
        Words{ripwalk_path(), "run", "-o", "/dev/null"} + with_engine(options) + command,
        {.timeout = 30, .piped_input = true});
    std::string expected = "ready\n";
    for (int round = 0; round < 2; ++round) {
      ripwalk.wait_for_out(expected);
      (ripwalk.*send)(SIGTSTP);
      await_stop(ripwalk);
      EXPECT_EQ(ripwalk.out(), expected += "tidied\n");
      (ripwalk.*send)(SIGCONT);
      expected += "redrawn\n";
    }
    ripwalk.close_input();
    EXPECT_EQ(ripwalk.wait().status, 0);
    EXPECT_EQ(ripwalk.out(), expected);
  }

  const std::string editor = fixture("kernel/editor");
};

TEST_P(CtrlZ, LetsTheHandlerRunFirst) { suspend_twice({}, {editor}, &Process::signal_group); }

TEST_P(CtrlZ, WorksWithAHandlerThatRaisesSigstop) {
  suspend_twice({}, {editor, "by SIGSTOP"}, &Process::signal_group);
}

TEST_P(CtrlZ, WorksAfterTheTraceHasEnded) {
  suspend_twice({"--max-steps", "1"}, {editor}, &Process::signal_group);
}

TEST_P(CtrlZ, IsPassedOnIfOnlyRipwalkGetsIt) { suspend_twice({}, {editor}, &Process::signal); }

INSTANTIATE_FOR_EACH_ENGINE(CtrlZ);

TEST(AStopByAnother, LeavesRipwalkRunningToSeeTheProgramContinued) {
  const std::string stop_and_continue = "(kill -TSTP $$; sleep 0.3; kill -CONT $$) & wait; echo on";
  // `script` gives ripwalk a terminal, and `set -m` a process group that isn't orphaned.
  const Outcome outcome =
      run({"script", "-qec", "set -m; \"$RIPWALK\" run -o /dev/null sh -c \"$LINE\"; exit",
           "/dev/null"},
          {.environment = Words{"RIPWALK=" + ripwalk_path(), "LINE=" + stop_and_continue,
                                "PATH=/usr/bin:/bin"},
           .timeout = 30,
           .piped_input = true});
  EXPECT_THAT(outcome.out, HasSubstr("on\r\n"));
  EXPECT_EQ(outcome.status, 0);
}

TEST(CtrlZAtAPager, StopsRipwalkThoughItsOutputIsBlocked) {
  const TempFolder folder;
  ASSERT_EQ(run({"mkfifo", folder / "pager"}).status, 0);
  const Process pager({"sh", "-c", "exec sleep 60 < $0", folder / "pager"});
  const Process ripwalk(
      {ripwalk_path(), "run", "--all", "-o", folder / "pager", fixture("kernel/jit_pages"), "1000"},
      {.timeout = 30});
  sleep(1);
  ripwalk.signal_group(SIGTSTP);
  await_stop(ripwalk);
}

}  // namespace
}  // namespace ripwalk::testing
