// Where a value came from: back through copies, arithmetic and memory to where it was made.
#pragma once

#include <string>

#include "analysis/origins/backtrack.h"

namespace ripwalk::analysis {

struct Question {
  Moment moment;
  // A register, a flag, rip, an address or a variable, as in moment/place.h; or faulting_operand.
  std::string place;
  size_t most_links = 100;
};

struct Explanation {
  Machine machine;
  Position position;  // it points into `machine`
  PlaceValue subject;
  Chain chain;  // it points to the source's sites
};

// Reads the source twice, as far as it can matter, and keeps a few bytes a step in a temporary
// file. It follows what values are made from, not the addresses that they were loaded by or the
// branches that led to them. Throws an Error for a step or place that the trace doesn't have.
Explanation find_origins(EventSource& source, const Question& question);

}  // namespace ripwalk::analysis
