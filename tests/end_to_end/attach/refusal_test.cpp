// When attaching isn't possible, one line names the cause and the remedy.
#include <filesystem>

#include "tests/end_to_end/attach/target.h"
#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

struct Refusal : ::testing::Test {
  Refusal() { target.wait_for_err("ready"); }
  ~Refusal() override { EXPECT_EQ(target.ask('a'), 'b'); }

  Target target{{fixture("attach/echo")}};
};

TEST_F(Refusal, NoSuchProcess) {
  // Process ids stay below pid_max.
  const std::string impossible = lines_of(read_file("/proc/sys/kernel/pid_max")).at(0);
  expect_refusal(run_ripwalk({"attach", impossible}), 2, {impossible});
  expect_refusal(run_ripwalk({"attach", "--thread", impossible, target.id()}), 2, {impossible});
  expect_refusal(run_ripwalk({"attach", "echo"}), 2, {"echo"});
}

TEST_F(Refusal, AZombie) {
  const Target ended({"true"});
  ended.wait();
  expect_refusal(run_ripwalk({"attach", ended.id()}), 2, {"zombie"});
}

TEST_F(Refusal, AlreadyTraced) {
  const Attached first(target);
  expect_refusal(run_ripwalk({"attach", target.id()}), 2,
                 {"already traced", std::to_string(target.tracer())});
  first.interrupt();
}

TEST_F(Refusal, PtraceIsForbidden) {
  expect_refusal(run_ripwalk_without_ptrace({"attach", target.id()}), 2, {"ptrace"});
}

// As root, with copies of the programs that any user can run.
struct OtherUser : Refusal {
  void SetUp() override {
    if (geteuid() != 0 || run(as_nobody + Words{"true"}).status != 0) GTEST_SKIP() << "needs root";
    std::filesystem::permissions(folder.path(), std::filesystem::perms(0755));
    std::filesystem::copy(ripwalk_path(), folder.path());
    std::filesystem::copy(fixture("attach/echo"), folder.path());
  }

  const Words as_nobody = {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"};
  TempFolder folder;
};

TEST_F(OtherUser, CannotAttachToRootsProcess) {
  expect_refusal(run(as_nobody + Words{folder / "ripwalk", "attach", target.id()}), 2,
                 {"user", "sudo"});
}

TEST_F(OtherUser, CanRunAndAttachToTheirOwn) {
  EXPECT_EQ(run(as_nobody + Words{folder / "ripwalk", "run", folder / "echo"}).status, 4);
  const Target own(as_nobody + Words{folder / "echo"});
  own.wait_for_err("ready");
  const Outcome outcome =
      run(as_nobody + Words{folder / "ripwalk", "attach", "--duration", "0.1", own.id()});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out + outcome.err, HasSubstr("serve"));
  EXPECT_EQ(own.ask('a'), 'b');
}

TEST_F(OtherUser, CanTraceAProgramThatTurnsNonDumpable) {
  std::filesystem::copy(fixture("attach/secretive"), folder.path());
  const Outcome outcome =
      run(as_nobody + Words{folder / "ripwalk", "run", "-f", folder / "secretive"});
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("getpid()"), HasSubstr("isn't traced")));
}

TEST_F(OtherUser, IsOutOfReachOfARootWithoutTheCapability) {
  const Target theirs(as_nobody + Words{folder / "echo"});
  theirs.wait_for_err("ready");
  expect_refusal(run({"setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-sys_ptrace",
                      ripwalk_path(), "attach", theirs.id()}),
                 2, {"CAP_SYS_PTRACE"});
}

}  // namespace
}  // namespace ripwalk::testing
