// However ripwalk leaves a busy process, that goes on as before. RIPWALK_ROUNDS says how many times
// each way out is taken, and RIPWALK_DEFAULTS keeps to the default engine and scope.
#include <csignal>
#include <filesystem>
#include <random>

#include "tests/end_to_end/attach/target.h"
#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

struct Round {
  const Target& target;
  Words options;
  useconds_t delay;

  Words attach(const Words& more) const {
    return Words{"attach"} + options + more + Words{target.id()};
  }

  void reach_limit(const Words& limit, std::string_view reason) const {
    const TracedRun run = Attached(target, options + limit).result();
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(run.end()["reason"].text(), reason);
  }

  // Only the last steps are kept, since bursts make millions in the meantime.
  void signal_command(int number) const {
    const TempFolder folder;
    const Process ripwalk(Words{ripwalk_path()} +
                          attach({"--max-steps", "0", "--last", "100", "-o", folder / "t.jsonl"}));
    ripwalk.wait_until("it attached", [&] { return target.tracer() != 0; });
    usleep(delay);
    ripwalk.signal_group(number);
    ripwalk.wait();
    target.wait_until_untraced();
    target.wait_until("the trace was finished", [&] {
      return read_file(folder / "t.jsonl").find(R"({"type":"end")") != std::string::npos;
    });
    EXPECT_EQ(Trace::read(folder / "t.jsonl").end()["reason"].text(), "interrupted");
  }

  void signal_tracer(int number) const {
    const Attached ripwalk(target, options + Words{"--max-steps", "0", "--skip", "*"});
    kill(target.tracer(), number);
    EXPECT_EQ(ripwalk.wait().status, 0) << ripwalk.err();
  }

  // The first requests take hold of the process, and `auto` sets bursts up after some thousands.
  void crash(const std::string& place) const {
    const uint32_t request = 1 + (delay % 2 ? delay / 100 : delay / 4);
    SCOPED_TRACE("crash at request " + std::to_string(request));
    const Words environment = {"LD_PRELOAD=" + fixture("attach/libsabotage.so"),
                               "CRASH_AT=" + std::to_string(request), "CRASH_IN=" + place,
                               "ASAN_OPTIONS=verify_asan_link_order=0"};
    const Outcome outcome =
        run_ripwalk(attach({"--max-steps", "0", "-o", "/dev/null"}), {.environment = environment});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("crashed"));
  }

  void close_pipe() const {
    std::string line = "ripwalk";
    for (const std::string& word : attach({"--format", "jsonl"})) line += ' ' + word;
    EXPECT_THAT(run_shell(line + " | head -n 200").err, HasSubstr("pipe"));
  }

  void fill_disk() const {
    EXPECT_THAT(run_ripwalk(attach({"-o", "/dev/full"})).err, HasSubstr("space"));
  }
};

struct WayOut {
  const char* name;
  void (*take)(const Round&);

  friend void PrintTo(const WayOut& way, std::ostream* out) { *out << way.name; }
};

const WayOut ways_out[] = {
    {"max_steps",
     [](const Round& round) {
       round.reach_limit({"--max-steps", std::to_string(1 + round.delay / 10)}, "max_steps");
     }},
    {"duration",
     [](const Round& round) {
       round.reach_limit({"--duration", "0.02", "--max-steps", "0", "--last", "100"}, "duration");
     }},
    {"to",
     [](const Round& round) { round.reach_limit({"--to", "sum_to", "--max-steps", "0"}, "to"); }},
    {"ctrl_c", [](const Round& round) { round.signal_command(SIGINT); }},
    {"sigterm", [](const Round& round) { round.signal_command(SIGTERM); }},
    {"sighup", [](const Round& round) { round.signal_command(SIGHUP); }},
    {"sigkill", [](const Round& round) { round.signal_command(SIGKILL); }},
    {"closed_pipe", [](const Round& round) { round.close_pipe(); }},
    {"full_disk", [](const Round& round) { round.fill_disk(); }},
    {"crash", [](const Round& round) { round.crash("allocation"); }},
    {"crash_with_corrupt_heap", [](const Round& round) { round.crash("heap"); }},
    {"crash_with_locked_heap", [](const Round& round) { round.crash("lock"); }},
    {"crash_after_request", [](const Round& round) { round.crash("request"); }},
    {"crash_before_request", [](const Round& round) { round.crash("before"); }},
    {"crash_twice", [](const Round& round) { round.crash("twice"); }},
    {"crash_in_thread", [](const Round& round) { round.crash("thread"); }},
    {"signal_to_tracer", [](const Round& round) { round.signal_tracer(SIGRTMIN); }},
};

// With --function, breakpoints are armed for most of the time.
const Words styles[] = {{}, {"--engine", "step"}, {"--engine", "burst"}, {"--function", "compute"}};

// The parts of its state that the process doesn't check itself.
Words lasting_state(const Target& target) {
  Words state = lines_of(read_file("/proc/" + target.id() + "/maps"));
  std::erase_if(state,
                [](const std::string& mapping) { return mapping.find('/') == mapping.npos; });
  for (const char* field : {"SigIgn", "SigCgt", "SigBlk", "SigPnd", "ShdPnd", "Cpus_allowed"})
    state.push_back(target.status(field).at(0));
  for (const auto& link : std::filesystem::directory_iterator("/proc/" + target.id() + "/fd")) {
    std::error_code closed;
    const std::string file = std::filesystem::read_symlink(link, closed);
    if (file.starts_with('/')) state.push_back(file);
  }
  return state;
}

class Leaving : public ::testing::TestWithParam<WayOut> {};

int rounds_or(int usual) {
  const char* wanted = std::getenv("RIPWALK_ROUNDS");
  return wanted ? std::stoi(wanted) : usual;
}

TEST_P(Leaving, DoesTheProcessNoHarm) {
  const int rounds = rounds_or(4);
  std::mt19937 random(1);
  Target target({fixture("attach/busy")});
  target.ask('?');
  const Words before = lasting_state(target);
  for (int round = 0; round < rounds && !HasFailure(); ++round) {
    SCOPED_TRACE("round " + std::to_string(round));
    const Words& style =
        std::getenv("RIPWALK_DEFAULTS") ? styles[0] : styles[round % std::size(styles)];
    GetParam().take({target, style, useconds_t(random() % 50000)});
    target.wait_until_untraced();
    target.ask('?');
    EXPECT_EQ(lasting_state(target), before);
  }
  EXPECT_EQ(target.finish().status, 0) << target.err();
}

INSTANTIATE_TEST_SUITE_P(By, Leaving, ::testing::ValuesIn(ways_out),
                         ::testing::PrintToStringParamName());

TEST(ACrashAmidSignalsAndTransfers, DoesTheProcessNoHarm) {
  std::mt19937 random(2);
  Target target({fixture("attach/restless")});
  target.ask('?');
  for (int round = 0; round < rounds_or(40) && !HasFailure(); ++round) {
    Round{target, {"--engine", round % 4 ? "burst" : "auto"}, useconds_t(random() % 50000)}.crash(
        "request");
    target.ask('?');
  }
  EXPECT_EQ(target.finish().status, 0) << target.err();
}

TEST(ACrashDuringAStep, DoesTheProcessNoHarm) {
  Target target({"sh", "-c", "echo ready; while :; do :; done"});
  target.wait_for_out("ready");
  for (useconds_t delay = 0; delay < 400; delay += 20)
    Round{target, {"--engine", "step"}, 200 + delay}.crash("step");
  target.signal(SIGTERM);
  EXPECT_EQ(target.wait().status, 128 + SIGTERM);
}

// It is frozen as `docker pause` does it, so ripwalk can't make calls in it until it has thawed.
TEST(AFrozenProcess, IsLeftUnharmedOnceItThaws) {
  Target target({fixture("attach/busy")});
  target.ask('?');
  const Words before = lasting_state(target);
  const Words mounts = lines_of(run({"findmnt", "-nt", "cgroup2", "-o", "TARGET"}).out);
  const std::string group = (mounts.empty() ? "/none" : mounts[0]) + "/ripwalk-test-" + target.id();
  if (run({"mkdir", group}).status != 0) GTEST_SKIP() << "no cgroup can be made";
  write_file(group + "/cgroup.procs", target.id());

  const Attached ripwalk(target, {"--engine", "burst", "--max-steps", "0", "--skip", "*"});
  target.ask('?');
  write_file(group + "/cgroup.freeze", "1");
  usleep(100'000);
  EXPECT_EQ(ripwalk.interrupt().status, 0);
  write_file(group + "/cgroup.freeze", "0");
  target.wait_until_untraced();
  target.ask('?');
  EXPECT_EQ(lasting_state(target), before);
  EXPECT_EQ(target.finish().status, 0) << target.err();
  run({"rmdir", group});
}

TEST(TheTracer, IsNotFoundByRipwalksName) {
  const Target target({fixture("attach/echo")});
  target.wait_for_err("ready");
  const Attached ripwalk(target);
  EXPECT_THAT(read_file("/proc/" + std::to_string(target.tracer()) + "/comm"),
              Not(HasSubstr("ripwalk")));
  ripwalk.interrupt();
}

TEST(BlockedOutput, DoesNotHoldTheProcessForEver) {
  Target target({fixture("attach/busy")});
  target.ask('?');
  const Process pipeline({"sh", "-c", "$0 attach $1 | sleep 200", ripwalk_path(), target.id()});
  pipeline.wait_for_err("blocked for 1 s");
  target.wait_until_untraced();
  target.ask('?');
  EXPECT_EQ(target.finish().status, 0);
}

}  // namespace
}  // namespace ripwalk::testing
