// The events of a trace that tell its processes, threads and mappings. They are few, and are read
// without any steps.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

class Outline {
 public:
  explicit Outline(trace::RipReader& store) {
    for (size_t chunk = 0; chunk < store.chunks().size(); ++chunk) {
      firsts_.push_back(events_.size());
      for (Event& event : store.outline_of(chunk)) events_.push_back(std::move(event));
    }
    if (events_.empty() || !std::holds_alternative<Header>(events_[0]))
      throw Error("the trace has no header, so its program is unknown");
  }

  const Header& header() const { return std::get<Header>(events_[0]); }
  const std::deque<Event>& events() const { return events_; }
  // How many lie in earlier chunks.
  size_t before(size_t chunk) const { return firsts_[chunk]; }
  size_t chunk_of(size_t event) const {
    return std::ranges::upper_bound(firsts_, event) - firsts_.begin() - 1;
  }

 private:
  std::deque<Event> events_;
  std::vector<size_t> firsts_;
};

}  // namespace ripwalk::analysis
