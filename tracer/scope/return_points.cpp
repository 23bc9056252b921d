#include "tracer/scope/return_points.h"

#include <algorithm>

namespace ripwalk::tracer {

void ReturnPoints::note(const Registers& after, const CallStack& calls) {
  const Point point{after.rip, after.rsp(), calls.size()};
  while (!points_.empty() && points_.back().open_calls > point.open_calls) points_.pop_back();
  const auto own = std::ranges::lower_bound(points_, point.open_calls, {}, &Point::open_calls);
  const auto known = std::ranges::find(own, points_.end(), point.rip, &Point::rip);
  (known == points_.end() ? points_.emplace_back() : *known) = point;
}

void ReturnPoints::land(const Registers& after, CallStack& calls) const {
  const auto point = std::find_if(points_.rbegin(), points_.rend(), [&](const Point& earlier) {
    return earlier.rip == after.rip && earlier.rsp == after.rsp();
  });
  if (point != points_.rend() && point->open_calls < calls.size())
    calls.unwind_to(calls.activations()[point->open_calls].cfa);
}

}  // namespace ripwalk::tracer
