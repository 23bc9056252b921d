#include "tracer/control/departure.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "attach/protected_child.h"
#include "tracer/burst/engine.h"

namespace ripwalk::tracer {
namespace {

using Activity = Thread::Activity;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds patience_on_leaving{2};

// The kernel would detach it with these still in place.
bool has_changes_to_undo(const Thread& thread) {
  const Process& process = *thread.process;
  return thread.step || thread.cut_transfer || thread.tracee.has_breakpoints() ||
         !thread.mask.is_revealed() || process.dispositions.needs_repair() ||
         (process.bursts && process.bursts->is_installed());
}

}  // namespace

void Departure::let_all_go() {
  const auto let_go = [&](Placer::Transfers transfers) {
    placer_.start_leaving(transfers);
    const Clock::time_point deadline = Clock::now() + patience_on_leaving;
    while (thread_table_.holds_live_thread() && Clock::now() < deadline)
      if (const auto stop = waiter_.wait_for_any()) dispatcher_.handle(*stop);
  };
  let_go(Placer::Transfers::finish);
  const auto has_transfer = [](const auto& entry) { return entry.second.cut_transfer.has_value(); };
  if (std::ranges::any_of(thread_table_.threads(), has_transfer))
    let_go(Placer::Transfers::cut_short);
  births_.release_early();
}

// Whether a thread that could not be woken for leaving would be harmed if ripwalk ended now.
bool Departure::must_stay() const {
  return std::ranges::any_of(thread_table_.threads(), [](const auto& entry) {
    return entry.second.activity != Activity::dying && has_changes_to_undo(entry.second);
  });
}

void Departure::stay_for_sleepers(int status) {
  if (!must_stay()) return;
  spdlog::info(
      "a thread is frozen, or sleeps where it can't be woken; ripwalk stays in the background, "
      "and lets it go when it wakes");
  attach::end_command(status);
  while (must_stay()) {
    placer_.start_leaving(Placer::Transfers::cut_short);
    if (const auto stop = waiter_.wait_for_any()) dispatcher_.handle(*stop);
  }
}

void Departure::release_last_orphans() {
  const Clock::time_point deadline = Clock::now() + patience_on_leaving;
  while (thread_table_.threads().empty() && waiter_.has_tracees() && Clock::now() < deadline) {
    if (const auto stop = waiter_.wait_for_any()) dispatcher_.handle(*stop);
    births_.release_early();
  }
}

}  // namespace ripwalk::tracer
