#include "cli/patience.h"

#include <atomic>

#include "attach/own_signals.h"

namespace ripwalk::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

std::atomic<Clock::time_point> deadline = Clock::time_point::max();
std::atomic<Hold> current_hold = Hold::none;

}  // namespace

std::optional<std::chrono::milliseconds> patience() {
  if (current_hold == Hold::holding || Clock::now() >= deadline.load() ||
      attach::OwnSignals::was_told_to_end())
    return 1s;
  if (current_hold == Hold::released) return 10s;
  return std::nullopt;
}

void lose_patience_after(double seconds) {
  if (seconds > 0)
    deadline =
        Clock::now() + duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

void set_hold(Hold hold) { current_hold = hold; }

}  // namespace ripwalk::cli
