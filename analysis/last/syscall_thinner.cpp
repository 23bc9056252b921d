#include "analysis/last/syscall_thinner.h"

#include <algorithm>
#include <map>
#include <utility>

#include "model/event_kinds.h"
#include "trace/held_events.h"

namespace ripwalk::analysis {
namespace {

constexpr uint64_t spare_events = 4096;

}  // namespace

void SyscallThinner::accept(const Event& event) {
  if (step_count_of(event) > 0 && !held_.empty()) release();
  if (held_.empty() && !std::holds_alternative<Syscall>(event)) return out_.accept(event);
  bytes_ += trace::footprint_of(held_.emplace_back(event));
  const uint64_t beyond_spare = std::max(held_.size() / 2, spare_events) - spare_events;
  if (beyond_spare <= wanted_ && bytes_ <= most_bytes_) return;
  const size_t before = held_.size();
  thin_out();
  // Too little of what is held can be left out.
  if (held_.size() > before - before / 8 - 1) release();
}

// Removes the older half of them. The last of each thread's stays, to say that writes are missing.
void SyscallThinner::thin_out() {
  std::vector<bool> is_removed(held_.size());
  std::map<ThreadNumber, size_t> previous;
  for (size_t i = 0; i <= held_.size() / 2; ++i) {
    auto* const syscall = std::get_if<Syscall>(&held_[i]);
    if (!syscall) {
      previous.erase(acting_thread(held_[i]).value_or(ThreadNumber{}));
    } else if (const auto [older, is_first] = previous.try_emplace(syscall->thread, i); !is_first) {
      bytes_ -= trace::footprint_of(held_[older->second]);
      is_removed[std::exchange(older->second, i)] = true;
      syscall->call.unlisted_writes = true;
    }
  }
  std::erase_if(held_, [&](const Event& event) { return is_removed[&event - held_.data()]; });
}

void SyscallThinner::release() {
  for (const Event& event : std::exchange(held_, {})) out_.accept(event);
  bytes_ = 0;
}

void SyscallThinner::finish() {
  release();
  out_.finish();
}

}  // namespace ripwalk::analysis
