// What differs between machines: their cores, their kernels, and what they let a user do.
#include <sched.h>

#include <csignal>
#include <set>

#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

const Words repeatably = {ripwalk_path(), "run", "--deterministic", "-o", "/dev/null", "--"};

Words allowed_cores() {
  cpu_set_t set{};
  sched_getaffinity(0, sizeof set, &set);
  Words cores;
  for (int core = 0; core < CPU_SETSIZE; ++core)
    if (CPU_ISSET(core, &set)) cores.push_back(std::to_string(core));
  return cores;
}

TEST(Cpuid, IsTheSameOnEveryCoreUnderDeterministic) {
  const Words program = {fixture("platform/cpuid_leaves")};
  std::set<std::string> answers;
  for (const std::string& core : allowed_cores())
    answers.insert(run(Words{"taskset", "-c", core} + repeatably + program).out);
  // The first leaf names the vendor, and is the real one.
  EXPECT_THAT(answers, ElementsAre(StartsWith(lines_of(run(program).out).at(0))));
}

// Like Ubuntu's AppArmor, the kernel lets a root without CAP_SETFCAP make a user namespace, but not
// map its id there.
TEST(RefusedIdMaps, CostThePidAndNotTheUsersIdentity) {
  const Words confined = {"unshare", "--map-root-user", "setpriv", "--inh-caps=-all",
                          "--bounding-set=-sys_admin,-setfcap"};
  if (run(confined + Words{"unshare", "--user", "true"}).status != 0)
    GTEST_SKIP() << "no user namespaces";
  const Outcome outcome = run(confined + repeatably + Words{"id", "-u"});
  EXPECT_EQ(outcome.out, "0\n");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("the pid will differ"));
}

TEST(GrantedIdMaps, GiveThePidAndKeepTheUsersIdentity) {
  const Words user = {"unshare", "--map-user=1234", "--map-group=567"};
  if (run(user + Words{"unshare", "--map-root-user", "true"}).status != 0)
    GTEST_SKIP() << "no user namespaces";
  EXPECT_EQ(run(user + repeatably + Words{"sh", "-c", "echo $$; id -u; id -g"}).out,
            "2\n1234\n567\n");
}

TEST(LateSystemCalls, HaveNamesAndLeaveMemoryKnown) {
  const TracedRun run = trace({"--libs"}, {fixture("platform/late_calls")});
  if (run.status != 0) GTEST_SKIP() << "no pseudo-terminals";
  Words names;
  for (const Json& step : run.steps) {
    if (!step.has("syscall")) continue;
    names.push_back(step["syscall"]["name"].text());
    EXPECT_FALSE(step["syscall"].has("unlisted_writes")) << step;
  }
  EXPECT_THAT(names, IsSupersetOf({"fchmodat2", "ioctl", "ioctl", "ioctl"}));
}

TEST(LateSystemCalls, KeepToTheFixedClock) {
  const Outcome outcome = run(repeatably + Words{fixture("platform/late_calls"), "wait"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  if (outcome.out.empty()) GTEST_SKIP() << "this kernel has no futex_wait";
  EXPECT_EQ(outcome.out, "waited 1\n");
}

using Tiles = EngineTest;
INSTANTIATE_FOR_EACH_ENGINE(Tiles);

TEST_P(Tiles, AreStoredRowByRowOrNotAtAll) {
  const Words program = {fixture("platform/tiles")};
  const int native = run(program).status;
  const TracedRun run = traced({}, program);
  EXPECT_EQ(run.status, native);
  Words rows;
  for (const Json& step : run.steps)
    if (step["asm"].text().starts_with("tilestored"))
      rows = rows + column(step["writes"].items(), "value");
  const Words stored = {"0x4141414141414141", "0x4242424242424242", "0x4343434343434343"};
  EXPECT_EQ(rows, native == 128 + SIGILL ? Words{} : stored);
}

}  // namespace
}  // namespace ripwalk::testing
