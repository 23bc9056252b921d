// How one value changes over a trace.
#pragma once

#include <vector>

#include "output/html/data/pool.h"

namespace ripwalk::output::html {

// Just before a step, or after the last. Unlike step numbers, moments have no gaps in an excerpt.
using StepIndex = int32_t;
constexpr StepIndex never = -1;

class Track {
 public:
  void add(StepIndex from, uint64_t value) {
    changes_.push_back(from - last_);
    changes_.push_back(value);
    last_ = from;
  }
  void add_if_new(StepIndex from, uint64_t value) {
    if (empty() || changes_.back() != value) add(from, value);
  }

  bool empty() const { return changes_.empty(); }
  void write(trace::JsonText& json) const { write_numbers(json, changes_); }

 private:
  std::vector<uint64_t> changes_;  // pairs: the moments since the last change, and the new value
  StepIndex last_ = 0;
};

}  // namespace ripwalk::output::html
