// Saves and restores a Machine's state at the start of a chunk of a .rip file. It leaves out
// threads that have ended, and what the descriptions before the chunk already say.
#pragma once

#include "analysis/machine/machine.h"
#include "trace/rip/checkpointer.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

void write_checkpoint(trace::ByteWriter& out, Machine& machine,
                      const trace::Checkpointer::SiteNumbers& number_of);

// The machine has had the descriptions before the chunk.
void restore_checkpoint(trace::RipReader& store, size_t chunk, Machine& machine);
// The same for any chunk: it replays those since the last that has a checkpoint.
void restore_state_before(trace::RipReader& store, size_t chunk, Machine& machine);

}  // namespace ripwalk::analysis
