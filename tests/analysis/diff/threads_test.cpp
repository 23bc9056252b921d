// Threads are paired however differently they took turns, in bounded memory.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "analysis/diff/diff.h"
#include "model/step_batch.h"

namespace ripwalk::analysis::diff {
namespace {

constexpr uint32_t thread_count = 4;
constexpr uint64_t turns_each = 30;
constexpr uint64_t turn_size = 20;

// Each thread counts in rax. Like a reader, it reuses the storage of its steps.
class CountingThreads : public EventSource {
 public:
  CountingThreads(std::vector<uint32_t> turns, std::optional<uint64_t> miscounted)
      : turns_(std::move(turns)), miscounted_(miscounted) {}

  const Event* next() override {
    const size_t index = next_++;
    if (index > turns_.size() + 1) return nullptr;
    if (index == 0) return &(event_ = Header{});
    if (index > turns_.size()) return &(event_ = End{turns_.size() * turn_size});
    const uint32_t thread = turns_[index - 1];
    const uint64_t first = (index - 1) * turn_size;
    batch_.clear();
    for (uint64_t step = first; step < first + turn_size; ++step)
      *batch_.add(site_, 1, 0, 0).first_register = {
          Register::rax, 8, {counts_[thread]++ + (step == miscounted_)}};
    return &(event_ = Steps{ThreadNumber{thread + 1}, first, batch_.steps()});
  }

  void rewind() override {
    next_ = 0;
    counts_ = {};
    ++rewinds;
  }

  int rewinds = 0;

 private:
  std::vector<uint32_t> turns_;
  std::optional<uint64_t> miscounted_;
  Site site_{.rip = {0x1000}, .bytes = {{0x58}, 1}};
  size_t next_ = 0;
  std::array<uint64_t, thread_count> counts_{};
  StepBatch batch_;
  Event event_;
};

std::vector<uint32_t> one_after_another() {
  std::vector<uint32_t> turns;
  for (uint32_t thread = 0; thread < thread_count; ++thread)
    turns.insert(turns.end(), turns_each, thread);
  return turns;
}

TEST(DiffThreads, FindsOnlyThePlantedChangeUnderAnyTurnsAndBudget) {
  std::mt19937 random(3);
  for (int round = 0; round < 40; ++round) {
    Both<std::vector<uint32_t>> turns = {one_after_another(), one_after_another()};
    std::ranges::shuffle(turns[1], random);
    if (round % 2 == 0) std::ranges::shuffle(turns[0], random);
    const uint64_t planted = random() % (turns[1].size() * turn_size);
    CountingThreads a(turns[0], std::nullopt);
    CountingThreads b(turns[1], planted);
    const Report report = compare_traces(a, b, {.budget = size_t{1} << (10 + round % 16)});
    EXPECT_EQ(report.compared, turns[0].size() * turn_size);
    ASSERT_EQ(report.differences.size(), 1);
    EXPECT_EQ(report.differences[0].count, 1);
    EXPECT_EQ(report.differences[0].at[1].step, planted);
    EXPECT_EQ(report.differences[0].thread, ThreadNumber{turns[1][planted / turn_size] + 1});
  }
}

TEST(DiffThreads, ReadsAgainRatherThanOutgrowItsBudget) {
  const auto rewinds_with = [](size_t budget) {
    const std::vector<uint32_t> turns = one_after_another();
    CountingThreads a(turns, std::nullopt);
    CountingThreads b({turns.rbegin(), turns.rend()}, std::nullopt);
    EXPECT_EQ(compare_traces(a, b, {.budget = budget}).verdict, Verdict::same);
    return a.rewinds;
  };
  EXPECT_GT(rewinds_with(100'000), rewinds_with(100'000'000));
}

}  // namespace
}  // namespace ripwalk::analysis::diff
