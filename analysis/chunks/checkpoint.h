// A Machine as a chunk of a .rip file finds it, without pointers. It leaves out what the
// descriptions before the chunk tell, and the threads that have ended.
#pragma once

#include "analysis/machine/machine.h"
#include "trace/rip/checkpointer.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

void write_checkpoint(trace::ByteWriter& out, Machine& machine,
                      const trace::Checkpointer::SiteNumbers& number_of);

// The machine has had the descriptions before the chunk.
void restore_checkpoint(trace::RipReader& store, size_t chunk, Machine& machine);

}  // namespace ripwalk::analysis
