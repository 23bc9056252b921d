// Tells from the index of a .rip file which chunks an excerpt can do without.
#pragma once

#include "analysis/chunks/chunk_changes.h"
#include "analysis/filters/selection.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

// For a chunk at whose start no thread is in a chosen function.
bool can_matter(trace::RipReader& store, size_t chunk, const ChunkChanges& changes,
                const Selection& selection, StepMatcher& matcher);

}  // namespace ripwalk::analysis
