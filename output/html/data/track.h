// How one value changes over a trace.
#pragma once

#include <vector>

#include "output/html/data/pool.h"

namespace ripwalk::output::html {

// Just before a step, or after the last. Unlike step numbers, moments have no gaps in an excerpt.
using Moment = int32_t;
constexpr Moment never = -1;

class Track {
 public:
  void add(Moment from, uint64_t value) {
    changes_.push_back(from - last_);
    changes_.push_back(value);
    last_ = from;
  }
  void add_if_new(Moment from, uint64_t value) {
    if (empty() || changes_.back() != value) add(from, value);
  }

  bool empty() const { return changes_.empty(); }
  void write(JsonText& json) const { write_numbers(json, changes_); }

 private:
  std::vector<uint64_t> changes_;  // pairs: the moments since the last change, and the new value
  Moment last_ = 0;
};

}  // namespace ripwalk::output::html
