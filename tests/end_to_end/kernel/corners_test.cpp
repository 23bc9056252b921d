// Where the kernel does something other than the usual, and the trace must still be right.
#include <csignal>
#include <filesystem>

#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

TEST(Init, OutlivesASignalButNotAFault) {
  const TracedRun run =
      trace({"-f", "--function", "main"}, {fixture("kernel/init")}, {.timeout = 20});
  if (run.out == "skipped\n") GTEST_SKIP() << "no pid namespaces";
  EXPECT_EQ(run.status, 0) << run.out;
  EXPECT_THAT(column(run.of_type("signal"), "name"), ElementsAre("SIGSEGV"));
  EXPECT_EQ(run.of_type("exit").at(0)["signal"].text(), "SIGSEGV");
}

TEST(Init, DiesOfItsOwnInt3) {
  const TracedRun run = trace({"-f"}, {fixture("kernel/init"), "int3"}, {.timeout = 20});
  if (run.out == "skipped\n") GTEST_SKIP() << "no pid namespaces";
  EXPECT_EQ(run.status, 0) << run.out;
}

TEST(AnIgnoredSignal, CutsNoTransferShortAfterTheTrace) {
  for (const char* hazard : {"hazards/ignored_write", "hazards/ignored_long_read"})
    EXPECT_EQ(trace({"--max-steps", "1"}, {fixture(hazard)}).status, 0) << hazard;
}

TEST(ABlockedSigtrap, KeepsItsSenderInAPidNamespace) {
  EXPECT_EQ(trace({"--deterministic"}, {fixture("kernel/trap_sender")}).status, 0);
}

// Ripwalk is held up, so that the parent is killed before its fork is heard of.
TEST(AChild, RunsThoughItsParentNeverReportedIt) {
  for (const char* ending : {"exit", "exec"}) {
    SCOPED_TRACE(ending);
    const Process ripwalk({ripwalk_path(), "run", "--max-steps", "1", "-o", "/dev/null",
                           fixture("kernel/orphan"), ending},
                          {.timeout = 20, .piped_input = true});
    ripwalk.wait_for_err("ready");
    ripwalk.signal(SIGSTOP);
    ripwalk.wait_until("it stopped", [&] { return ripwalk.state() == 'T'; });
    ripwalk.send("x");
    ripwalk.wait_for_err("going");
    usleep(50'000);
    ripwalk.signal(SIGCONT);
    EXPECT_EQ(ripwalk.wait().status, 0);
    // It isn't ripwalk's to wait for.
    for (int tries = 0; tries < 1000 && ripwalk.out().empty(); ++tries) usleep(10'000);
    EXPECT_EQ(ripwalk.out(), "child\n");
  }
}

TEST(APath, MayLookLikeTheKernelsOwnMarks) {
  const TempFolder folder;
  for (const char* name : {"call (deleted)", "a\\012b", "a\nb) R (c"}) {
    const std::string path = std::filesystem::canonical(folder.path()) / name;
    std::filesystem::copy(fixture("walkthroughs/call"), path);
    const TracedRun run = trace({}, {path});
    EXPECT_THAT(column(run.of_type("module"), "path"), Contains(path));
    EXPECT_EQ(run.of_type("header").at(0)["program"].text(), path);
  }
}

TEST(TheFixedClock, AgreesWithEveryKindOfTimeOut) {
  const std::string program = fixture("kernel/deadlines");
  const Outcome traced = run_ripwalk({"run", "--deterministic", "-o", "/dev/null", program});
  EXPECT_EQ(traced.status, 0) << traced.out;
  EXPECT_THAT(traced.out, HasSubstr("unchanged=1"));
}

}  // namespace
}  // namespace ripwalk::testing
