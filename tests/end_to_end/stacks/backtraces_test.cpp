// Backtraces that are rebuilt from the calls in a trace, against those that were unwound live.
#include <gmock/gmock.h>

#include "analysis/machine/machine.h"
#include "tests/end_to_end/query/saved_trace.h"
#include "trace/jsonl/jsonl_reader.h"

namespace ripwalk::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsSupersetOf;
using ::testing::PrintToString;
using ::testing::SizeIs;
using ::testing::StartsWith;

struct Backtraces {
  uint64_t step;
  std::string function;
  Words live;
  Words rebuilt;
};

Words locs_of(const Backtrace& frames) {
  Words locs;
  for (const Frame& frame : frames) locs.push_back(frame.loc);
  return locs;
}

std::vector<Backtraces> backtraces_of(const std::string& program, const Words& options = {}) {
  const TempFolder folder;
  // At a signal the calls are taken from the unwinder, and Go sends signals by the clock.
  const Words environment = {"GODEBUG=asyncpreemptoff=1"};
  const Outcome outcome = run_ripwalk(Words{"run", "--backtrace", "-o", folder / "t.jsonl"} +
                                          options + Words{"--", fixture("stacks/" + program)},
                                      {.environment = environment});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  std::vector<Backtraces> all;
  trace::JsonlReader reader(folder / "t.jsonl");
  analysis::Machine machine;
  while (const Event* event = reader.next()) {
    const auto* steps = std::get_if<Steps>(event);
    if (!steps) machine.apply(*event);
    for (size_t i = 0; steps && i < steps->steps.size(); ++i) {
      const Step& step = steps->steps[i];
      analysis::ThreadState& thread = machine.thread(steps->thread);
      thread.arrive_at(step);
      all.push_back({steps->first + i, std::string(function_of(step.site->loc)),
                     locs_of(step.detail->backtrace),
                     locs_of(thread.backtrace(analysis::frame_at(*step.site)))});
      machine.advance(thread, step);
    }
  }
  return all;
}

// Past the first function of a stack, the unwinder finds one more address that no call put there.
bool agree(const Backtraces& one) {
  return std::ranges::mismatch(one.live, one.rebuilt).in2 == one.rebuilt.end() &&
         one.live.size() <= one.rebuilt.size() + 1;
}

// `switchers` have no unwinding information that holds once they have changed the stack.
void expect_agreement(const std::vector<Backtraces>& all, const Words& switchers) {
  size_t compared = 0;
  for (const Backtraces& one : all) {
    if (std::ranges::count(switchers, one.function) > 0) continue;
    ASSERT_TRUE(agree(one)) << "step " << one.step << "\nlive " << PrintToString(one.live)
                            << "\nrebuilt " << PrintToString(one.rebuilt);
    ++compared;
  }
  EXPECT_GT(compared, all.size() / 2);
}

Words callers_in(const std::vector<Backtraces>& all, std::string_view function) {
  Words callers;
  for (const Backtraces& one : all) {
    if (one.function != function) continue;
    std::string names;
    for (const std::string& loc : one.rebuilt) names += std::string(function_of(loc)) + ' ';
    callers.push_back(names);
  }
  std::ranges::sort(callers);
  callers.erase(std::ranges::unique(callers).begin(), callers.end());
  return callers;
}

TEST(RebuiltBacktraces, FollowCoroutinesThroughAFoldedSwitch) {
  for (const char* program : {"coroutines", "coroutines_O2", "coroutines32"}) {
    SCOPED_TRACE(program);
    const std::vector<Backtraces> all = backtraces_of(program);
    // In 32-bit code the unwinder goes on by the ebp that getcontext saved, into main's stack.
    if (!std::string_view(program).ends_with("32")) expect_agreement(all, {});
    if (std::string_view(program).ends_with("O2")) continue;
    EXPECT_THAT(
        callers_in(all, "hand_over"),
        ElementsAre("hand_over count_up ", "hand_over delegate ", "hand_over descend count_down ",
                    "hand_over descend descend count_down "));
  }
}

TEST(RebuiltBacktraces, FollowCoroutinesThroughATracedSwitch) {
  expect_agreement(backtraces_of("coroutines", {"--libs"}),
                   {"swapcontext", "setcontext", "__start_context"});
}

TEST(RebuiltBacktraces, FollowHandWrittenFibers) {
  for (const char* program : {"fibers", "fibers_clang"}) {
    SCOPED_TRACE(program);
    std::vector<Backtraces> all = backtraces_of(program);
    EXPECT_THAT(callers_in(all, "add"),
                IsSupersetOf({"add call_on_stack ",
                              "add main __libc_start_call_main __libc_start_main _start "}));
    // The saved rbp leads the unwinder back to the other stack, and on a new fiber it is no
    // frame's.
    std::erase_if(all, [](const Backtraces& one) {
      return one.rebuilt.back().starts_with("call_on_stack") ||
             (one.function == "switch_fiber" && one.rebuilt.size() == 1);
    });
    expect_agreement(all, {});
  }
}

TEST(RebuiltBacktraces, FollowGoroutinesWhoseStacksMove) {
  const std::vector<Backtraces> all = backtraces_of("goroutines");
  expect_agreement(all, {"gogo", "runtime.mcall", "runtime.systemstack.abi0",
                         "runtime.morestack.abi0", "runtime.nanotime1.abi0", "clock_gettime"});
  EXPECT_THAT(callers_in(all, "main.descend"), SizeIs(25));
  EXPECT_THAT(callers_in(all, "main.collect"),
              ElementsAre(StartsWith("main.collect main.main runtime.main ")));
}

TEST(RebuiltBacktraces, FollowRetpolinesAndReturnThunks) {
  for (const char* program : {"thunks", "thunks_O2"})
    for (const Backtraces& one : backtraces_of(program))
      ASSERT_EQ(one.rebuilt, one.live) << program << " at step " << one.step;
  expect_agreement(backtraces_of("thunks_clang"), {"__llvm_retpoline_r11"});
}

}  // namespace
}  // namespace ripwalk::testing
