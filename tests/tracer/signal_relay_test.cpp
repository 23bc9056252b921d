#include "tracer/control/signal_relay.h"

#include <gtest/gtest.h>

#include <csignal>

namespace ripwalk::tracer {
namespace {

constexpr attach::SignalSet term = attach::signal_set(SIGTERM);

// How often it is passed on, if ripwalk gets it in tick 2 and the program in tick `reaches_at`.
int times_relayed(int reaches_at) {
  SignalRelay relay;
  int times = 0;
  for (int tick = 0; tick < 8; ++tick)
    times += relay.tick(tick == 2 ? term : 0, tick == reaches_at ? term : 0) == term;
  return times;
}

TEST(SignalRelay, PassesOnWhatOnlyRipwalkGot) { EXPECT_EQ(times_relayed(-1), 1); }

TEST(SignalRelay, KeepsBackWhatTheProgramGotAtAboutTheSameTime) {
  for (const int tick : {1, 2, 3, 4}) EXPECT_EQ(times_relayed(tick), 0) << tick;
}

}  // namespace
}  // namespace ripwalk::tracer
