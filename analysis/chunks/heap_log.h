// The allocations and frees of one chunk of a .rip file.
#pragma once

#include <span>
#include <vector>

#include "analysis/machine/heap_change.h"
#include "trace/rip/checkpointer.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

// Of a call path it keeps the sites that ran in the trace, and the step of the innermost.
void write_heap_log(trace::ByteWriter& out, std::span<const HeapChange> changes,
                    uint64_t first_step, const trace::Checkpointer::SiteNumbers& number_of);
std::vector<HeapChange> read_heap_log(trace::RipReader& store, size_t chunk);

}  // namespace ripwalk::analysis
