#include "trace/file/size_limit.h"

#include <algorithm>

#include "model/event_kinds.h"

namespace ripwalk::trace {
namespace {

// Few steps take more, so near the limit they go one by one, and far from it in whole batches.
constexpr uint64_t large_step = 32 << 10;

}  // namespace

void SizeLimit::accept(const Event& event) {
  if (const auto* steps = std::get_if<Steps>(&event)) return pass(*steps);
  const auto* const signal = std::get_if<Signal>(&event);
  const bool is_crash = signal && signal->fatal;
  if (!is_full_ && !is_crash && acting_thread(event)) is_full_ = file_.headroom() == 0;
  if (!is_full_) steps_ += step_count_of(event);
  if (!is_full_ || is_crash) return writer_.accept(event);
  if (const auto* end = std::get_if<End>(&event))
    writer_.accept(End{steps_, End::Reason::max_size, end->status});
}

void SizeLimit::pass(const Steps& steps) {
  for (size_t done = 0; done < steps.steps.size() && !is_full_;) {
    const uint64_t room = file_.headroom();
    is_full_ = room == 0;
    if (is_full_) return;
    const size_t count = std::min<uint64_t>(room / large_step + 1, steps.steps.size() - done);
    writer_.accept(Steps{steps.thread, steps.first + done, steps.steps.subspan(done, count),
                         count == steps.steps.size() ? steps.spent : nullptr});
    done += count;
    steps_ += count;
  }
}

}  // namespace ripwalk::trace
