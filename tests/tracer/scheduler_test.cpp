#include "tracer/control/scheduler.h"

#include <gtest/gtest.h>

#include <vector>

namespace ripwalk::tracer {
namespace {

Scheduler with_threads(std::initializer_list<uint32_t> numbers) {
  Scheduler scheduler(100);
  for (const uint32_t number : numbers) scheduler.add(ThreadNumber{number});
  return scheduler;
}

TEST(Scheduler, TakesTurnsByNumberWhateverTheOrderOfWaking) {
  Scheduler scheduler = with_threads({3, 1, 2});
  std::vector<uint32_t> turns;
  for (int i = 0; i < 5; ++i) {
    scheduler.pass_turn();
    turns.push_back(static_cast<uint32_t>(scheduler.current()));
  }
  EXPECT_EQ(turns, (std::vector<uint32_t>{1, 2, 3, 1, 2}));
}

TEST(Scheduler, ATurnEndsAfterItsSlice) {
  Scheduler scheduler = with_threads({1, 2});
  scheduler.pass_turn();
  scheduler.spend(99);
  EXPECT_TRUE(scheduler.can_go_on());
  scheduler.spend(1);
  EXPECT_FALSE(scheduler.can_go_on());
  scheduler.extend();
  EXPECT_EQ(scheduler.left(), 1);
}

TEST(Scheduler, AQuickSystemCallKeepsTheRestOfTheSlice) {
  Scheduler scheduler = with_threads({1, 2});
  scheduler.pass_turn();
  scheduler.spend(30);
  scheduler.remove(ThreadNumber{1});
  EXPECT_FALSE(scheduler.can_go_on());
  scheduler.add(ThreadNumber{1});
  EXPECT_TRUE(scheduler.can_go_on());
  EXPECT_EQ(scheduler.left(), 70);
}

}  // namespace
}  // namespace ripwalk::tracer
