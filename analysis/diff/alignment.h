// Which step of one run a comparison has paired with which step of the other.
#pragma once

#include <vector>

#include "analysis/diff/value.h"

namespace ripwalk::analysis::diff {

struct Alignment {
  struct Stretch {
    Both<uint64_t> first{};
    uint64_t length = 0;
  };

  void add(Both<uint64_t> first, uint64_t length = 1) {
    Stretch* const last = stretches.empty() ? nullptr : &stretches.back();
    if (last && first[0] == last->first[0] + last->length &&
        first[1] == last->first[1] + last->length)
      last->length += length;
    else
      stretches.push_back({first, length});
  }

  std::vector<Stretch> stretches;  // those of one thread are in order
};

}  // namespace ripwalk::analysis::diff
