// The program keeps what is its own: streams, arguments, environment, status and Ctrl-C.
#include <csignal>
#include <filesystem>

#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

const std::string streams = fixture("run/streams");

TEST(Streams, AndTheExitStatusAreTheProgramsOwn) {
  const Outcome outcome = run_ripwalk({"run", streams}, {.input = "hello"});
  EXPECT_EQ(outcome.out, "hello");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("ready\n"), HasSubstr("syscall")));
  EXPECT_EQ(outcome.status, 42);
}

TEST(Streams, SystemCallsShowWhatTheyMoved) {
  std::vector<Json> calls = trace({}, {streams}, {.input = "hello"}).steps;
  std::erase_if(calls, [](const Json& step) { return !step.has("syscall"); });
  const Json read = calls.at(1);
  EXPECT_EQ(read["syscall"]["name"].text(), "read");
  EXPECT_EQ(read["syscall"]["args"].size(), 3U);
  EXPECT_EQ(read["syscall"]["result"].hex(), 5U);
  EXPECT_EQ(read["writes"][0]["addr"], read["syscall"]["args"][1]);
  EXPECT_EQ(read["writes"][0]["value"].text(), "68656c6c6f");
  EXPECT_EQ(calls.at(2)["reads"][0]["value"].text(), "68656c6c6f");
}

TEST(Streams, ArgumentsArriveUnchanged) {
  const Outcome outcome = run_ripwalk(
      {"run", "--max-steps", "1", "printf", "<%s>", "--all", "", "[a,b]", "--", "-o", "a b"});
  EXPECT_EQ(outcome.out, "<--all><><[a,b]><--><-o><a b>");
}

TEST(Streams, TheEnvironmentArrivesUnchangedAndStaysOutOfTheHeader) {
  const TracedRun run =
      trace({"--max-steps", "1"}, {"/usr/bin/env"}, {.environment = Words{"KEY=secret"}});
  EXPECT_EQ(run.out, "KEY=secret\n");
  EXPECT_THAT(run.records.at(0).dump(), Not(HasSubstr("secret")));
}

TEST(Streams, SignalsAreBlockedAndIgnoredAsTheyWereInherited) {
  const std::string show = "grep -E 'Sig(Blk|Ign)' /proc/self/status";
  const std::string setting = "env --ignore-signal=HUP,TRAP --block-signal=USR1,TRAP ";
  EXPECT_EQ(run_shell(setting + "ripwalk run --max-steps 100 " + show).out,
            run_shell(setting + show).out);
  EXPECT_EQ(run_shell("ripwalk run --max-steps 100 " + show).out, run_shell(show).out);
}

TEST(Streams, ATraceFileIsPrivate) {
  using std::filesystem::perms;
  const TempFolder folder;
  run_ripwalk({"run", "-o", folder / "t.jsonl", streams});
  EXPECT_EQ(std::filesystem::status(folder / "t.jsonl").permissions(),
            perms::owner_read | perms::owner_write);
}

TracedRun interrupted(const Words& command) {
  const TempFolder folder;
  const Process ripwalk(Words{ripwalk_path(), "run", "-o", folder / "t.jsonl"} + command,
                        {.piped_input = true});
  ripwalk.wait_for_err("ready");
  ripwalk.signal_group(SIGINT);
  return {ripwalk.wait(), Trace::read(folder / "t.jsonl")};
}

TEST(CtrlC, EndsAProgramThatDoesNotHandleIt) {
  const TracedRun run = interrupted({streams});
  EXPECT_EQ(run.status, 128 + SIGINT);
  EXPECT_EQ(run.end()["signal"].text(), "SIGINT");
}

TEST(CtrlC, ReachesTheProgramsHandler) {
  const TracedRun run = interrupted({streams, "handle"});
  EXPECT_EQ(run.status, 9);
  EXPECT_THAT(run.steps_in("leave"), Not(IsEmpty()));
}

}  // namespace
}  // namespace ripwalk::testing
