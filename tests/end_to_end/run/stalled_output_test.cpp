// A reader that stops reading can't keep ripwalk from ending.
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdlib>

#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

const std::string bulk = fixture("run/bulk");

struct Stalled : ::testing::Test {
  // A named pipe that is open and never read.
  std::string make_pipe(const std::string& name) {
    ::mkfifo((folder / name).c_str(), 0600);
    reader = Descriptor(::open((folder / name).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    return folder / name;
  }

  std::string make_terminal() {
    reader = Descriptor(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    ::unlockpt(reader.get());
    return ::ptsname(reader.get());
  }

  static void wait_until_full(const Process& writer, const std::string& path) {
    const Descriptor probe(::open(path.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY));
    pollfd request{.fd = probe.get(), .events = POLLOUT};
    writer.wait_until("the output is full", [&] { return ::poll(&request, 1, 0) == 0; });
  }

  static Words shell(const std::string& arguments) {
    return {"sh", "-c", "exec " + ripwalk_path() + ' ' + arguments};
  }

  TempFolder folder;
  Descriptor reader;
};

TEST_F(Stalled, APipeGivesWayToASignal) {
  for (const auto& [name, signal] :
       {std::pair{"t.txt", SIGTERM}, {"t.jsonl", SIGINT}, {"t.jsonl.zst", SIGHUP}}) {
    const Process ripwalk({ripwalk_path(), "run", "-o", make_pipe(name), bulk, "endless"});
    wait_until_full(ripwalk, folder / name);
    ripwalk.signal(signal);
    expect_refusal(ripwalk.wait(), 125, {name, "blocked"});
  }
}

TEST_F(Stalled, StandardErrorGivesWayToASignal) {
  for (const bool is_terminal : {false, true}) {
    const std::string path = is_terminal ? make_terminal() : make_pipe("pipe");
    const Process ripwalk(shell(fmt::format("run {} endless 2>{}", bulk, path)));
    wait_until_full(ripwalk, path);
    ripwalk.signal(SIGTERM);
    EXPECT_EQ(ripwalk.wait().status, 125) << path;
  }
}

TEST_F(Stalled, TheProgramGoesOnWhenTheDurationIsUp) {
  const Outcome outcome =
      run_ripwalk({"run", "--duration", "2", "-o", make_pipe("t.jsonl"), bulk, "spin", "9000000"});
  expect_refusal(outcome, 125, {"blocked"});
  EXPECT_EQ(outcome.out, "done\n");
}

TEST_F(Stalled, TheSummaryGivesWayToo) {
  const std::string pipe = make_pipe("pipe");
  const Process filler({"sh", "-c", "exec cat /dev/zero >" + pipe});
  wait_until_full(filler, pipe);
  EXPECT_EQ(run(shell("run --duration 0.1 -o /dev/null " + bulk + " spin 9 2>" + pipe)).status, 7);
}

TEST_F(Stalled, APipeThatNobodyOpensIsGivenUp) {
  const std::string pipe = make_pipe("pipe");
  reader = {};
  expect_refusal(run_ripwalk({"run", "--duration", "0.1", "-o", pipe, bulk, "endless"}), 125,
                 {"reader"});
  const Process target({"sleep", "100"});
  const Process attach({ripwalk_path(), "attach", "-o", pipe, std::to_string(target.pid())});
  const std::string id = std::to_string(attach.pid());
  attach.wait_until("it has its child", [&] { return run({"pgrep", "-P", id}).status == 0; });
  attach.signal(SIGTERM);
  expect_refusal(attach.wait(), 2, {"reader"});
}

TEST_F(Stalled, AReaderMayOtherwiseTakeItsTime) {
  const Outcome outcome = run_shell(
      "mkfifo t.jsonl; (sleep 1; exec <t.jsonl; sleep 2; tail -n 1) & "
      "ripwalk run -o t.jsonl " +
          bulk + " spin 1000 >&2; wait",
      {.folder = folder.path()});
  EXPECT_EQ(Trace::parse(outcome.out).end()["reason"].text(), "exit");
}

}  // namespace
}  // namespace ripwalk::testing
