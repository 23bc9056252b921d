// Threads, children and new images.
#include <filesystem>
#include <set>

#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

const std::string family = fixture("run/family");

std::set<int64_t> threads_in(const std::vector<Json>& steps) {
  std::set<int64_t> threads;
  for (const Json& step : steps) threads.insert(step["thread"].number());
  return threads;
}

struct Family : EngineTest {};

TEST_P(Family, ThreadsAreNumberedInOrderAndAllTraced) {
  for (const std::string& program : {family, fixture("run/family32")}) {
    const TracedRun run = traced({}, {program, "threads"});
    EXPECT_EQ(run.status, 0);
    EXPECT_THAT(threads_in(run.steps_in("in_thread")), ElementsAre(2, 3));
    EXPECT_EQ(run.of_type("thread").size(), 3U);
  }
}

TEST_P(Family, AFunctionIsTracedInEveryThread) {
  const TracedRun run = traced({"--function", "in_thread"}, {family, "threads"});
  EXPECT_THAT(threads_in(run.steps), ElementsAre(2, 3));
  EXPECT_EQ(run.steps.size(), traced({}, {family, "threads"}).steps_in("in_thread").size());
}

TEST_P(Family, ChildrenAreTracedOnlyOnRequest) {
  for (const char* how : {"fork", "vfork", "spawn"}) {
    SCOPED_TRACE(how);
    const TracedRun alone = traced({}, {family, how});
    EXPECT_EQ(alone.status, 7);
    EXPECT_THAT(threads_in(alone.steps), ElementsAre(1));

    const TracedRun followed = traced({"-f"}, {family, how});
    EXPECT_EQ(followed.status, 7);
    EXPECT_THAT(threads_in(followed.steps_in("in_child")), ElementsAre(2));
    EXPECT_EQ(followed.of_type("fork").at(0)["process"].number(), 2);
    EXPECT_EQ(followed.of_type("exit").at(0)["exit_code"].number(), 7);
  }
}

TEST_P(Family, AFunctionIsFoundInAFollowedChild) {
  for (const char* how : {"fork", "vfork", "spawn"})
    EXPECT_THAT(threads_in(traced({"-f", "--function", "in_child"}, {family, how}).steps),
                ElementsAre(2))
        << how;
}

TEST_P(Family, TheScopeStartsAgainAfterAnExec) {
  const TracedRun run = traced({}, {family, "exec"});
  EXPECT_EQ(run.status, 7);
  EXPECT_EQ(run.of_type("exec").at(0)["argv"][1].text(), "child");
  EXPECT_THAT(column(run.steps, "loc"), Contains("main+0x0").Times(2));
}

TEST_P(Family, AFunctionIsFoundThroughEnvAndThroughAScript) {
  const TempFolder folder;
  write_file(folder / "script", "#!/bin/sh\nexec " + fixture("run/family32") + " child\n");
  std::filesystem::permissions(folder / "script", std::filesystem::perms::owner_all);
  for (const Words& command : {Words{"/usr/bin/env", family, "child"}, Words{folder / "script"}}) {
    const TracedRun run = traced({"--function", "in_child"}, command);
    EXPECT_EQ(run.status, 7) << run.err;
    EXPECT_EQ(run.steps.at(0)["loc"].text(), "in_child+0x0");
  }
}

TEST_P(Family, AShellPipelineGivesItsOutput) {
  const TracedRun run =
      traced({"-f", "--max-steps", "30000"}, {"/bin/sh", "-c", "echo pear | /bin/tr p b; exit 3"});
  EXPECT_EQ(run.out, "bear\n");
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.of_type("fork"), Not(IsEmpty()));
}

INSTANTIATE_FOR_EACH_ENGINE(Family);

}  // namespace
}  // namespace ripwalk::testing
