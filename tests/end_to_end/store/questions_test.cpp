// A question that starts at a checkpoint and skips chunks gets the answer that reading all gives.
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "tests/end_to_end/store/store.h"
#include "tests/support/trace.h"

namespace ripwalk::testing {
namespace {

struct Run {
  std::string name;
  Words options;
  std::string program;
  uint64_t chunk_steps;
  bool lacks_checkpoints = false;
};

class Questions : public StoreTest, public ::testing::WithParamInterface<Run> {
 protected:
  void SetUp() override {
    jsonl_ = record("t.jsonl", Words{"--max-steps", "30000"} + GetParam().options,
                    {fixture(GetParam().program)});
    trace_ = Trace::read(jsonl_);
    trace::ChunkSettings settings{.steps = GetParam().chunk_steps};
    rip_ = saved("t.rip", converted(jsonl_, settings));
    if (!GetParam().lacks_checkpoints) return;
    const std::vector<size_t> sizes = checkpoint_sizes();
    settings.checkpoint_bytes = sizes[sizes.size() / 2];
    rip_ = saved("t.rip", converted(jsonl_, settings));
    ASSERT_EQ(checkpoint_sizes()[2], 0U);
  }

  // In rising order.
  std::vector<size_t> checkpoint_sizes() const {
    const trace::ContainerReader file(std::make_unique<trace::InputFile>(rip_, trace::Passes::one));
    std::vector<size_t> sizes(file.chunks().size());
    for (size_t chunk = 0; chunk < sizes.size(); ++chunk)
      sizes[chunk] = file.section(chunk, trace::Section::checkpoint).size();
    std::ranges::sort(sizes);
    return sizes;
  }

  void expect_same_answer(const std::string& command, const Words& words) {
    SCOPED_TRACE(command + ' ' + ::testing::PrintToString(words));
    const Outcome whole = run_ripwalk(Words{command, jsonl_} + words);
    const Outcome indexed = run_ripwalk(Words{command, rip_} + words);
    EXPECT_EQ(indexed.status, whole.status) << indexed.err;
    expect_same_text(indexed.out, whole.out);
    answers_ += whole.status == 0;
  }

  size_t any_step() { return random_() % trace_.steps.size(); }
  // One that a step before this one has touched.
  std::string any_address(size_t before) {
    for (size_t step = random_() % (before + 1); step-- > 0;)
      for (const char* kind : {"writes", "reads"})
        if (trace_.steps[step].has(kind)) return trace_.steps[step][kind][0]["addr"].text();
    return "0x1000";
  }

  std::string any_variable(size_t before) const {
    for (size_t step = before; step-- > 0;)
      if (trace_.steps[step].has("reads") && trace_.steps[step]["reads"][0].has("var"))
        return trace_.steps[step]["reads"][0]["var"].text();
    return "none";
  }

  std::string jsonl_;
  std::string rip_;
  Trace trace_;
  std::mt19937_64 random_{7};
  int answers_ = 0;
};

TEST_P(Questions, StateIsTheSame) {
  expect_same_answer("state", {"end"});
  for (int round = 0; round < 10; ++round) {
    const size_t step = any_step();
    const std::string thread =
        std::to_string(trace_.steps[random_() % (step + 1)]["thread"].number());
    expect_same_answer("state",
                       {std::to_string(step), "--format", "json", "--memory", any_address(step)});
    expect_same_answer("state", {std::to_string(step), "--thread", thread});
  }
  EXPECT_GT(answers_, 12);
}

TEST_P(Questions, WhyIsTheSame) {
  const Words registers = {"rax", "rbx", "rdi", "rsi", "rbp", "r12", "rip", "xmm0"};
  expect_same_answer("why", {"end", "rax"});
  for (int round = 0; round < 10; ++round) {
    const size_t step = any_step();
    expect_same_answer(
        "why", {std::to_string(step), registers[round % registers.size()], "--format", "json"});
    expect_same_answer("why", {std::to_string(step), any_address(step)});
  }
  EXPECT_GT(answers_, 12);
}

TEST_P(Questions, ExcerptsAndCountsAreTheSame) {
  expect_same_answer("stats", {"--format", "json"});
  for (const char* format : {"callgrind", "folded", "perfetto"})
    expect_same_answer("show", {"--format", format});
  for (int round = 0; round < 3; ++round) {
    const size_t step = any_step();
    expect_same_answer("show", {"--steps", std::to_string(step) + ".." + std::to_string(step + 50),
                                "--format", "jsonl"});
    // Where chunks are skipped the `state` after a gap is whole, so only the steps are the same.
    for (const Words& choice :
         {Words{"--address", any_address(step)}, Words{"--variable", any_variable(step)},
          Words{"--register", round == 0   ? "r13"
                              : round == 1 ? "xmm1"
                                           : "rcx"},
          Words{"--function", function_in(trace_.steps[step])},
          Words{"--thread", std::to_string(trace_.steps[step]["thread"].number())}}) {
      const auto steps_in = [&](const std::string& path) {
        return Trace::parse(run_ripwalk(Words{"show", path, "--format", "jsonl"} + choice).out)
            .steps;
      };
      EXPECT_TRUE(steps_in(rip_) == steps_in(jsonl_)) << choice[0] << ' ' << choice[1];
    }
  }
  EXPECT_EQ(run_ripwalk({"diff", rip_, jsonl_}).status,
            run_ripwalk({"diff", jsonl_, jsonl_}).status);
}

INSTANTIATE_TEST_SUITE_P(
    Store, Questions,
    ::testing::Values(Run{"whole", {"--all"}, "text/containers", 701},
                      Run{"few_checkpoints", {}, "text/containers", 19, true},
                      Run{"folded", {}, "text/containers", 23},
                      Run{"callbacks_and_children", {"-f"}, "text/events", 7},
                      Run{"libraries_and_children", {"-f", "--libs"}, "text/events", 211},
                      Run{"coroutines", {}, "stacks/coroutines", 17},
                      Run{"goroutines", {}, "stacks/goroutines", 509},
                      Run{"crash", {}, "query/null", 5},
                      Run{"bits32", {"--libs"}, "query/null32", 11}),
    [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace ripwalk::testing
