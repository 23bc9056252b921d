// Decides which of the signals sent to ripwalk are passed on to the program that it launched.
#pragma once

#include <array>
#include <utility>

#include "attach/signal_set.h"

namespace ripwalk::tracer {

// One that went to their whole process group reaches the program by itself, a little before or
// after ripwalk hears of it, and must not come twice.
class SignalRelay {
 public:
  // At each tick, with what ripwalk and the program have got since the last. Gives what is due.
  attach::SignalSet tick(attach::SignalSet sent, attach::SignalSet received) {
    const attach::SignalSet due = waiting_[1] & ~received;
    const attach::SignalSet just_before = std::exchange(received_, received & ~relayed_);
    waiting_ = {sent & ~received_ & ~just_before, waiting_[0] & ~received};
    relayed_ = (relayed_ & ~received) | due;
    return due;
  }

 private:
  std::array<attach::SignalSet, 2> waiting_{};  // sent one and two ticks ago
  attach::SignalSet received_ = 0;              // not through the relay, in the last tick
  attach::SignalSet relayed_ = 0;               // and not yet received
};

}  // namespace ripwalk::tracer
