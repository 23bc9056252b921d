// Attaching to processes in every condition.
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "tests/end_to_end/attach/target.h"
#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

const std::string echo = fixture("attach/echo");

struct Echo : Target {
  explicit Echo(const Words& command = {echo}) : Target(command) {
    wait_for_err("ready");
    wait_for_state('S');
  }
};

struct Attach : EngineTest {
  // Traces one answer by name and line, leaves, and sees that the process goes on.
  static void trace_an_answer(Target& target) {
    const Attached ripwalk(target, with_engine());
    EXPECT_EQ(target.ask('a'), 'b');
    const TracedRun run = ripwalk.interrupt();
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(run.end()["reason"].text(), "interrupted");
    EXPECT_THAT(run.step_at("answer+0x0")["src"].text(), StartsWith("echo.c:"));
    EXPECT_EQ(target.ask('b'), 'c');
    EXPECT_EQ(target.finish().status, 4);
  }
};

TEST_P(Attach, ToABlockedProcess) {
  Echo target;
  trace_an_answer(target);
}

TEST_P(Attach, ToA32BitProcess) {
  Echo target({fixture("attach/echo32")});
  trace_an_answer(target);
}

TEST_P(Attach, ToAProcessWhoseMainThreadHasExited) {
  Echo target({echo, "in a thread"});
  target.wait_until("its leader exited", [&] { return target.status("State").at(0)[0] == 'Z'; });
  trace_an_answer(target);
}

TEST_P(Attach, ToAProcessWhoseBinaryWasReplaced) {
  const TempFolder folder;
  std::filesystem::copy(echo, folder / "a program");
  Echo target({folder / "a program"});
  std::filesystem::remove(folder / "a program");
  std::filesystem::copy(fixture("attach/busy"), folder / "a program");
  trace_an_answer(target);
}

TEST_P(Attach, ToAProcessInAnotherMountNamespace) {
  if (run({"unshare", "-rm", "true"}).status != 0) GTEST_SKIP() << "no mount namespaces";
  const TempFolder folder;
  Echo target({"unshare", "-rm", "sh", "-ec", "mount -t tmpfs none $0; cp $1 $0; exec $0/echo",
               folder.path(), echo});
  ASSERT_FALSE(file_exists(folder / "echo"));
  trace_an_answer(target);
}

TEST_P(Attach, SaysWhereABlockedProcessWaits) {
  const Echo target;
  const Attached ripwalk(target, with_engine());
  ripwalk.wait_for_err("read");
  const Json state = ripwalk.interrupt().of_type("state").at(0);
  EXPECT_THAT(functions_in(state["backtrace"].items()), IsSupersetOf({"serve", "main"}));
}

TEST_P(Attach, LeavesAStoppedProcessStopped) {
  Echo target;
  target.signal(SIGSTOP);
  target.wait_for_state('T');
  target.send("a");
  EXPECT_THAT(Attached(target, with_engine({"--duration", "0.1"})).result().steps, IsEmpty());
  target.wait_for_state('T');
  EXPECT_EQ(target.out(), "");
  target.signal(SIGCONT);
  EXPECT_EQ(target.finish().out, "b");
}

TEST_P(Attach, TracesAStoppedProcessOnceItIsContinued) {
  const Echo target;
  target.signal(SIGSTOP);
  target.wait_for_state('T');
  const Attached ripwalk(target, with_engine());
  target.signal(SIGCONT);
  EXPECT_EQ(target.ask('a'), 'b');
  EXPECT_THAT(ripwalk.interrupt().steps_in("answer"), Not(IsEmpty()));
  EXPECT_EQ(target.ask('b'), 'c');
}

TEST_P(Attach, EndsWithTheProcess) {
  Echo target;
  const Attached ripwalk(target, with_engine());
  EXPECT_EQ(target.finish().status, 4);
  const TracedRun run = ripwalk.result();
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.end()["exit_code"].number(), 4);
}

TEST_P(Attach, FollowsNewThreadsAndChildrenAndAnExec) {
  const Echo target;
  const Attached ripwalk(target, with_engine({"-f", "--function", "answer"}));
  EXPECT_EQ(target.ask('t'), 'u');
  EXPECT_EQ(target.ask('f'), 'g');
  target.send("x");
  EXPECT_EQ(target.ask('a'), 'b');
  const TracedRun run = ripwalk.interrupt();
  std::vector<int64_t> answering;
  for (const Json& step : run.steps)
    if (step["loc"].text() == "answer+0x0") answering.push_back(step["thread"].number());
  EXPECT_THAT(answering, ElementsAre(2, 3, 1));
  EXPECT_EQ(target.ask('b'), 'c');
}

TEST_P(Attach, TracesEveryThreadOfARunningProcess) {
  Target target({fixture("attach/busy")});
  target.ask('?');
  const TracedRun run = Attached(target, with_engine({"--max-steps", "20000"})).result();
  EXPECT_EQ(run.steps.size(), 20000U);
  EXPECT_GE(run.of_type("state").size(), 5U);
  EXPECT_THAT(functions_in(run.steps), IsSupersetOf({"sum_to", "use_flags"}));
  target.ask('?');
  EXPECT_EQ(target.finish().status, 0);
}

TEST_P(Attach, ToOneThreadLeavesTheOthersUntouched) {
  // Untraced threads would see that a single step resets an ignored SIGTRAP.
  Target target({fixture("attach/busy"), "default SIGTRAP"});
  target.ask('?');
  const std::string thread = target.threads().at(1);
  const Attached ripwalk(target, with_engine({"--thread", thread, "--max-steps", "0", "--function",
                                              "compute", "--skip", "sum_to"}));
  EXPECT_THAT(target.status("TracerPid"), Contains(Not("0")).Times(1));
  target.ask('?');
  const TracedRun run = ripwalk.interrupt();
  ASSERT_EQ(run.of_type("thread").size(), 1U);
  EXPECT_EQ(run.of_type("thread")[0]["tid"].dump(), thread);
  EXPECT_THAT(run.steps_in("compute"), Not(IsEmpty()));
  target.ask('?');
  EXPECT_EQ(target.finish().status, 0);
}

TEST_P(Attach, CountsTheCallThatItFoundBlocked) {
  const Echo target;
  const Attached ripwalk(target, with_engine({"--max-steps", "1"}));
  target.ask('a');
  EXPECT_THAT(ripwalk.result().err, HasSubstr("; 1 instruction run"));
}

TEST_P(Attach, ToOneThreadEndsWithThatThreadThoughItIsTheLeader) {
  for (const char* request : {"q", "x"}) {
    Echo target({fixture("attach/usurper")});
    const Attached ripwalk(target, with_engine({"--thread", target.id()}));
    target.send(request);
    EXPECT_EQ(ripwalk.result().of_type("exit").at(0)["thread"].number(), 1);
    EXPECT_EQ(target.ask('a'), 'a');
    EXPECT_EQ(target.finish().status, 0);
  }
}

TEST_P(Attach, ToOneThreadEndsWithThatThreadWhenAnothersExecKillsIt) {
  for (const char* pastime : {"sleep", "spin"}) {
    Target target({fixture("attach/bystander"), pastime});
    target.wait_for_err("ready");
    const Attached ripwalk(target, with_engine({"--thread", target.threads().at(1)}));
    target.send("x");
    const TracedRun run = ripwalk.result();
    EXPECT_EQ(run.of_type("exit").at(0).dump(), R"({"process":1,"thread":1,"type":"exit"})");
    EXPECT_THAT(run.end().dump(), Not(HasSubstr("exit_code")));
    EXPECT_EQ(target.ask('a'), 'a');
    EXPECT_EQ(target.finish().status, 0);
  }
}

TEST_P(Attach, ToOneThreadEndsWithTheProcessWhenAnotherExits) {
  for (const char* pastime : {"sleep", "spin"}) {
    Target target({fixture("attach/bystander"), pastime});
    target.wait_for_err("ready");
    const Attached ripwalk(target, with_engine({"--thread", target.threads().at(1)}));
    target.send("q");
    const TracedRun run = ripwalk.result();
    EXPECT_THAT(run.of_type("exit").at(0).dump(), Not(HasSubstr("thread")));
    EXPECT_EQ(run.end()["exit_code"].dump(), "0");
  }
}

INSTANTIATE_FOR_EACH_ENGINE(Attach);

TEST(Attaching, FindsAThreadThatWasBeingMade) {
  for (int round = 0; round < 30; ++round) {
    const Target target({fixture("attach/cloner")});
    target.wait_for_err("ready");
    run_ripwalk({"attach", "-o", "/dev/null", "--function", "main", target.id()});
    ASSERT_EQ(target.wait().status, 0);
  }
}

TEST(Attaching, GoesOverToBurstsByDefault) {
  Target target({fixture("attach/busy")});
  target.ask('?');
  const TracedRun run = Attached(target, {"--max-steps", "50000"}).result();
  EXPECT_EQ(run.steps.size(), 50000U);
  EXPECT_THAT(run.err, ::testing::ContainsRegex(" [0-9],[0-9]{3} of them single-stepped"));
}

TEST(Attaching, UsesBurstsUnderAServicesFilterOnlyIfThatAllowsThem) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can read a filter";
  for (const int fatal_call : {SYS_reboot, SYS_memfd_create}) {
    Target target({fixture("engines/container"), std::to_string(fatal_call), fixture("attach/busy"),
                   "default SIGTRAP"});
    target.ask('?');
    const TracedRun run = Attached(target, {"--max-steps", "5000"}).result();
    EXPECT_EQ(run.err.find("no bursts") != std::string::npos, fatal_call == SYS_memfd_create)
        << run.err;
    target.ask('?');
    EXPECT_EQ(target.finish().status, 0);
  }
}

TEST(Attaching, DoesNotCutTransfersShort) {
  const Target target({fixture("hazards/blocked_transfers"), "2000"});
  target.wait_until("its threads began", [&] { return target.threads().size() == 6; });
  target.wait_for_state('S');
  EXPECT_EQ(Attached(target, {"--max-steps", "0", "--duration", "5"}).result().status, 0);
  EXPECT_EQ(target.wait().status, 0) << target.out();
}

class AttachHazard : public ::testing::TestWithParam<std::string> {};

TEST_P(AttachHazard, BehavesAsItDoesNatively) {
  const std::string program = fixture("hazards/" + GetParam());
  const Target target({program, "2000"});
  target.wait_until("it started",
                    [&] { return GetParam().starts_with(target.status("Name").at(0)); });
  if (GetParam().starts_with("blocked")) target.wait_for_state('S');
  for (const char* engine : {"step", "burst"}) {
    const Outcome ripwalk = run_ripwalk(
        {"attach", "--engine", engine, "--duration", "0.05", "--max-steps", "5000", target.id()});
    // On a slow machine, the program's time may be up by now.
    EXPECT_TRUE(ripwalk.status == 0 || !target.running()) << ripwalk.err;
  }
  EXPECT_EQ(target.wait().status, 0);
  EXPECT_EQ(target.out(), run({program}).out);
}

INSTANTIATE_TEST_SUITE_P(Each, AttachHazard,
                         ::testing::Values("blocked_epoll", "blocked_futex", "blocked_nanosleep",
                                           "blocked_pselect", "blocked_read",
                                           "blocked_sigtimedwait", "blocked_socket",
                                           "blocked_uring", "sleep_fault_loop", "spin_detach"),
                         [](const auto& hazard) { return hazard.param; });

}  // namespace
}  // namespace ripwalk::testing
