#include <filesystem>

#include "tests/end_to_end/attach/target.h"
#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

const auto names_the_waits = AllOf(
    HasSubstr("thread 1 waits for thread 2"),
    HasSubstr("thread 2 (transfer) waits for the mutex log_lock, which thread 3"),
    HasSubstr(
        "thread 3 (rotate) waits for the mutex accounts[1].lock, which thread 2 (transfer) holds"),
    HasSubstr(
        "thread 4 waits for the read-write lock table_lock, which thread 2 (transfer) holds"));
const auto names_the_cycle = HasSubstr(
    "deadlock: thread 3 (rotate) waits for thread 2 (transfer), which waits for thread 3 (rotate)");

Outcome attach_when_stuck(const Target& target, const Words& options) {
  target.wait_for_out("ready");
  target.wait_for_state('S');
  return run_ripwalk(Words{"attach", "--duration", "0.1"} + options + Words{target.id()});
}

TEST(StuckProcess, HasItsLocksTheirHoldersAndItsDeadlockNamed) {
  const Target target({fixture("attach/locks")});
  EXPECT_THAT(attach_when_stuck(target, {}).out, AllOf(names_the_waits, names_the_cycle));

  const TempFolder folder;
  for (const std::string name : {"t.jsonl", "t.rip"}) {
    EXPECT_THAT(attach_when_stuck(target, {"-o", folder / name}).err,
                AllOf(names_the_waits, names_the_cycle));
    EXPECT_THAT(run_ripwalk({"state", folder / name, "end", "--memory", "log_lock"}).out,
                AllOf(names_the_waits, names_the_cycle, HasSubstr("log_lock: 40 bytes"),
                      HasSubstr(" 02 00 00 00 ")));
  }
  EXPECT_THAT(run_ripwalk({"state", folder / "t.rip", "end", "--memory", "untouched"}).out,
              HasSubstr("untouched = 42"));
  EXPECT_THAT(run_ripwalk({"replay", folder / "t.rip", "--", "-batch", "-ex", "continue", "-ex",
                           "reverse-stepi", "-ex", "thread apply all bt", "-ex", "p untouched"})
                  .out,
              AllOf(HasSubstr("pthread_mutex_lock"), HasSubstr("= 42")));
}

TEST(StuckProcess, HasTheDescriptorThatItReadsNamed) {
  for (const char* program : {"attach/reader", "attach/reader32"}) {
    const Target target({fixture(program)});
    target.wait_for_out("ready");
    const auto names_the_pipe =
        HasSubstr("thread 1 waits in read() on descriptor 0, which is " +
                  std::filesystem::read_symlink("/proc/" + target.id() + "/fd/0").string());
    const TempFolder folder;
    for (const std::string name : {"t.jsonl", "t.rip"}) {
      EXPECT_THAT(attach_when_stuck(target, {"-o", folder / name}).err, names_the_pipe);
      EXPECT_THAT(run_ripwalk({"state", folder / name, "end"}).out, names_the_pipe);
    }
  }
}

TEST(StuckProcess, HasItsOuterFramesDrawnFromTheMemoryImage) {
  const Target target({fixture("attach/reader")});
  const TempFolder folder;
  attach_when_stuck(target, {"-o", folder / "t.rip"});
  const Json stack =
      Json::parse(run_ripwalk({"state", folder / "t.rip", "end", "--format", "json"}).out)["stack"];
  EXPECT_THAT(column(stack.items(), "value"), ::testing::Contains("0x1234567812345678"));
}

TEST(StuckProcess, IsInNoDeadlockIfAWaitHasATimeLimit) {
  const Target target({fixture("attach/locks"), "impatient"});
  EXPECT_THAT(attach_when_stuck(target, {}).out,
              AllOf(names_the_waits, Not(HasSubstr("deadlock"))));
}

}  // namespace
}  // namespace ripwalk::testing
