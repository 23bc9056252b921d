// Lets a backward search through a .rip file skip the chunks that can't matter.
#pragma once

#include <set>

#include "analysis/origins/backtrack.h"

namespace ripwalk::analysis {

// The history and its machine have had the chunk that holds `step`. Any other kind of trace has
// been read from its start, and there is nothing earlier.
Refill refill_from(EventSource& source, uint64_t step, Machine& machine, History& history);

// Those that an Annotator must see.
std::set<size_t> chunks_with(const std::vector<Link>& links, EventSource& source);

}  // namespace ripwalk::analysis
