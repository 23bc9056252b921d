// gdb's commands for running, each way.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "tests/end_to_end/replay/replay.h"

namespace ripwalk::testing {
namespace {

using namespace ::testing;

class Moving : public ReplayTest {};

TEST_F(Moving, StartsBeforeStepZeroAndStopsAtBothEnds) {
  record({fixture("replay/lines")});
  const std::string count = std::to_string(steps().size());
  expect_in_order(
      gdb({"when", "reverse-stepi", "when", "continue", "when", "continue", "reverse-stepi", "when",
           "reverse-continue", "when", "goto end", "goto " + count + "0", "goto x"}),
      {"Step 0\n", "No more reverse-execution history", "Step 0\n",
       "No more reverse-execution history", "Step " + count + ", the end",
       "No more reverse-execution history", fmt::format("Step {}\n", steps().size() - 1),
       "No more reverse-execution history", "Step 0\n", "Step " + count + ", the end",
       "there is no step " + count + "0", "'x' is no step"});
}

class ByLines : public ReplayTest, public WithParamInterface<std::pair<Words, std::string>> {};

TEST_P(ByLines, GoesForwardsAndBackwards) {
  record({fixture("replay/lines")}, GetParam().first, GetParam().second);
  const auto then_line = [](const Words& commands) {
    Words all;
    for (const std::string& command : commands)
      all =
          all + Words{command,
                      "python print('at line', gdb.selected_frame().find_sal().line, end='.\\n')"};
    return all;
  };
  const std::string output =
      gdb(Words{"tbreak 16"} +
          then_line({"continue", "next", "next", "step", "next", "finish", "reverse-step",
                     "reverse-next", "reverse-finish", "next", "until", "next", "reverse-next",
                     "reverse-next"}) +
          Words{"p total"});
  EXPECT_THAT(matches(output, R"(at line (\d+)\.)"),
              ElementsAre("16", "15", "16", "10", "11", "16", "12", "11", "16", "15", "18", "19",
                          "18", "15"))
      << output;
  expect_in_order(output, {"Value returned is $1 = 1", "$2 = 332833500"});
}

INSTANTIATE_TEST_SUITE_P(Replay, ByLines,
                         Values(std::pair{Words{"--all"}, "t.rip"}, std::pair{Words{}, "t.rip"},
                                std::pair{Words{}, "t.jsonl"},
                                std::pair{Words{"--all"}, "t.jsonl.zst"}));

TEST_F(Moving, BreakpointsHaveConditions) {
  record({fixture("replay/lines")});
  cut_into_chunks(3000);
  for (const char* side : {"target", "host"})
    expect_in_order(
        gdb({fmt::format("set breakpoint condition-evaluation {}", side),
             "break 11 if result / 7 > 100000 && n % 64 == 0 || total == -n - 1 || n == 3",
             "continue", "continue", "continue", "continue", "reverse-continue", "reverse-continue",
             "reverse-continue"}),
        {"square (n=3)", "square (n=896)", "square (n=960)", "No more", "square (n=960)",
         "square (n=896)", "square (n=3)"});
}

TEST_F(Moving, WatchpointsOfEachKindStopEachWay) {
  record({fixture("replay/lines")});
  cut_into_chunks(3000);
  Words many;
  for (int i = 1; i <= 20; ++i) many.push_back(fmt::format("awatch *(long*)({} * 4096)", i));
  expect_in_order(
      gdb(Words{"tbreak main", "continue"} + many +
          Words{"watch total", "continue", "continue", "reverse-continue", "delete", "rwatch late",
                "continue", "delete", "awatch total", "reverse-continue", "reverse-continue"}),
      {"Old value = 0\nNew value = 1\n", "Old value = 1\nNew value = 5\n",
       "Old value = 5\nNew value = 1\n", "lines.c:16", "Value = 77", "lines.c:19",
       "Value = 332833500", "lines.c:18", "Old value = 332833500\nNew value = 331835499"});
}

TEST_F(Moving, AWatchpointSeesWhatASystemCallWrote) {
  record({fixture("replay/events")});
  expect_in_order(gdb({"handle SIGUSR1 nostop noprint", "tbreak mark", "continue", "watch buffer",
                       "continue", "x/i $pc - 2", "goto end", "reverse-continue", "x/i $pc"}),
                  {"Old value = \"empty", "New value = \"filled", "syscall", "Old value = \"filled",
                   "New value = \"empty", "syscall"});
}

TEST_F(Moving, AWatchpointLeadsFromACrashToAWrite100MillionStepsEarlier) {
  const Outcome recorded = record({fixture("replay/corrupt")});
  EXPECT_THAT(lines_of(recorded.err), Contains("  ripwalk replay " + trace_));
  const std::string output =
      gdb({"continue", "when", "p $_siginfo._sifields._sigfault.si_addr", "watch -l table->total",
           "reverse-continue", "when", "bt", "why table->total", "goto end", "why"});
  expect_in_order(output, {"received signal SIGSEGV", "(void *) 0x8\n", "Old value = (long *) 0x8",
                           "the culprit", "in main", "corrupt.c:25", "received signal SIGSEGV",
                           "corrupt.c:13"});
  EXPECT_THAT(output, Not(HasSubstr("warning")));
  const Words moments = matches(output, R"(Step (\d+))");
  ASSERT_GE(moments.size(), 2U);
  EXPECT_GT(std::stoul(moments[0]) - std::stoul(moments[1]), 100'000'000U);
}

TEST_F(Moving, OneStoreStopsForEachWatchpointThatItChanges) {
  record({fixture("replay/oddities")});
  expect_in_order(
      gdb({"tbreak main", "continue", "watch target.same", "watch target.first",
           "watch target.second", "continue", "continue", "break mark", "continue", "p block[5]",
           "reverse-continue", "reverse-continue"}),
      {"New value = 7", "New value = 8", "mark ()", "$1 = 3", "Old value = 7", "Old value = 8"});
}

TEST_F(Moving, GoesBackFromACallOfNullAndNamesAKill) {
  record({fixture("replay/oddities")});
  expect_in_order(gdb({"continue", "bt", "reverse-stepi", "goto start"}),
                  {"SIGSEGV", "0x0000000000000000 in ??", "in main", "nothing();", "Step 0"});
  record({fixture("replay/oddities"), "kill"});
  expect_in_order(gdb({"continue"}), {"dies of SIGKILL"});
}

TEST_F(Moving, ATraceMayEndAtAnyStep) {
  record({fixture("replay/oddities")});
  const size_t count = steps().size();
  record({fixture("replay/oddities")}, {"--all", "--max-steps", std::to_string(count)});
  expect_in_order(gdb({"goto end", "continue", "reverse-next", "bt"}),
                  {"the end", "No more", "#0 "});
}

TEST_F(Moving, GotoLeavesAThreadThatIsLocked) {
  record({fixture("replay/events")});
  expect_in_order(gdb({"handle SIGUSR1 nostop noprint", "break mark if where == 100", "continue",
                       "set scheduler-locking on", "goto end", "set scheduler-locking off",
                       "reverse-continue"}),
                  {"mark (where=100)", "the end", "mark (where=100)"});
}

TEST_F(Moving, SignalsStopAsGdbIsToldTo) {
  record({fixture("replay/events")});
  cut_into_chunks(500);
  expect_in_order(
      gdb({"continue", "p handled", "stepi", "bt 2", "continue", "reverse-continue",
           "handle SIGALRM stop", "continue", "p handled", "handle SIGUSR1 nostop noprint",
           "reverse-continue"}),
      {"received signal SIGUSR1", "$1 = 0", "on_signal", "<signal handler called>", "No more",
       "received signal SIGUSR1", "received signal SIGALRM", "$2 = 10", "No more"});
}

// It steps on from each place at which something happens, and then back, and compares all states.
constexpr const char* undo_script = R"(
def state():
    return [gdb.execute(c, to_string=True) for c in ("when", "info all-registers", "x/4gx $sp")]
def undo(step, count):
    gdb.execute(f"goto {step}", to_string=True)
    states = []
    for _ in range(count):
        states.append(state())
        gdb.execute("stepi", to_string=True)
    moved = state() != states[0]
    for expected in reversed(states):
        gdb.execute("info threads", to_string=True)
        gdb.execute("thread apply all -q p 1", to_string=True)
        gdb.execute("reverse-stepi", to_string=True)
        if state() != expected:
            return print("from", step, "expected", expected, "but found", state())
    print("undone" if moved else "stuck")
)";

class Undoing : public ReplayTest, public WithParamInterface<std::string> {};

TEST_P(Undoing, ReverseStepiUndoesStepi) {
  record({fixture("replay/" + GetParam())});
  cut_into_chunks(1000);
  const std::vector<TracedStep> all = steps();
  const size_t main = std::ranges::find(all, "main+0x0", &TracedStep::loc) - all.begin();
  // A thread that has ended can't be stepped on, so the last of its steps is the last to be taken.
  std::map<uint32_t, size_t> last_steps;
  for (size_t step = 0; step < all.size(); ++step) last_steps[all[step].thread] = step;
  Words commands = {"source " + folder_ / "undo.py"};
  size_t switches = 0;
  const auto undo_around = [&](size_t step) {
    commands.push_back(
        fmt::format("python undo({}, {})", step - 3, step == last_steps[all[step].thread] ? 4 : 8));
  };
  for (size_t step = main; step + 1 < all.size(); ++step) {
    const bool is_steady = all[step - 3].thread == all[step].thread;
    const bool is_switch = all[step + 1].thread != all[step].thread;
    const bool is_near_end =
        step != last_steps[all[step].thread] && step + 8 > last_steps[all[step].thread];
    switches += is_steady && is_switch;
    if (is_steady && !is_near_end &&
        (is_switch || all[step].loc == "on_signal+0x0" ||
         all[step].loc.find("restore") != std::string::npos ||
         all[step].loc.find("sigreturn") != std::string::npos))
      undo_around(step);
  }
  std::mt19937_64 random(3);
  for (int i = 0; i < 10; ++i) undo_around(3 + random() % main);
  ASSERT_GT(switches, 5U);
  write_file(folder_ / "undo.py", undo_script);
  const std::string output = gdb(commands);
  EXPECT_EQ(matches(output, "(undone)").size(), commands.size() - 1) << output;
}

INSTANTIATE_TEST_SUITE_P(Replay, Undoing, Values("events", "events32"));

}  // namespace
}  // namespace ripwalk::testing
