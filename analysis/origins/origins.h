// Where a value came from: back through copies, arithmetic and memory to where it was made.
#pragma once

#include <string>

#include "analysis/origins/backtrack.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

struct Question {
  Moment moment;
  // A register, a flag, rip, an address or a variable, as in moment/place.h; or faulting_operand.
  std::string place;
  size_t most_links = 100;
};

struct Explanation {
  std::unique_ptr<trace::RipReader> copy;  // of a source that is no .rip file
  Machine machine;
  Position position;  // it points into `machine`
  PlaceValue subject;
  Chain chain;  // it points to the sites of the source or its copy
};

// It follows what values are made from, not the addresses that they were loaded by or the branches
// that led to them. A source that is no .rip file is read once, into a temporary one. Throws an
// Error for a step or place that the trace doesn't have.
Explanation find_origins(EventSource& source, const Question& question);

}  // namespace ripwalk::analysis
