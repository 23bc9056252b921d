// Passes on the last steps of a ring of chunks, as a trace that makes sense alone.
#pragma once

#include "analysis/last/chunk_ring.h"

namespace ripwalk::analysis {

// `store` is what the ring has become, and has at least `count` steps. It doesn't finish `out`.
void copy_window(trace::RipReader& store, ChunkRing& ring, uint64_t count, EventSink& out);

}  // namespace ripwalk::analysis
