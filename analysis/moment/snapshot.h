// A thread and its process at one moment of a trace.
#pragma once

#include <string>
#include <vector>

#include "analysis/moment/place.h"
#include "model/event_stream.h"

namespace ripwalk::analysis {

struct Snapshot {
  Machine machine;
  Position position;          // it points into `machine`, and to the source's sites
  std::vector<Place> memory;  // what was asked for besides the stack
};

// Whether any of these is a variable, whose address takes a pass of its own to find.
bool names_variables(const std::vector<std::string>& memory);

// `memory` holds address ranges and variables, as in place.h. Throws an Error for a step
// or place that the trace doesn't have.
Snapshot take_snapshot(EventSource& source, const Moment& moment,
                       const std::vector<std::string>& memory);

}  // namespace ripwalk::analysis
