// Walks a History backwards, keeping track of the bytes whose making is still to be found.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "analysis/origins/history.h"
#include "analysis/origins/link.h"

namespace ripwalk::analysis {

struct Chain {
  std::vector<Link> links;     // newest first
  uint64_t left_out = 0;       // links past the limit
  bool stopped_early = false;  // there was no room for any more, so the counts may be too low
  bool gave_up = false;        // on part of what the value was made from
};

struct SearchTarget {
  ThreadNumber thread{};
  ProcessNumber process{};
  uint64_t step = 0;                         // how many the history holds
  std::optional<std::vector<Place>> places;  // none for rip: where the thread's last branch led
};

struct SearchLimits {
  size_t links = 100;        // there are at most so many origins, and as many other links
  bool only_makers = false;  // it finds who wrote the places, and not from what
  std::function<bool(const Link&)> is_enough;  // is asked about each new block that it comes to
};

// What a search is still looking for.
struct Needs {
  std::map<ThreadNumber, RegisterSet> registers;
  std::optional<ThreadNumber> branching;  // a thread whose last step it wants
  const std::map<ProcessNumber, RangeSet>& memory;
  std::optional<uint64_t> event;  // the latest before which it wants registers again
};

// A part of the trace.
struct Stretch {
  History& history;
  uint64_t end_step;
};

// For when a history has run out: the latest earlier part that can matter, if there is one.
using Refill = std::function<std::optional<Stretch>(const Needs&)>;

// The links have places, but no values, calls or variables' names. Their sites are those of
// whichever history they come from.
Chain backtrack(History& history, const SearchTarget& target, const SearchLimits& limits,
                const Refill& refill);

}  // namespace ripwalk::analysis
