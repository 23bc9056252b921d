// Reads only the general registers, the flags and rip from the log, into thread.registers. It is
// for a crash handler, so unlike Replay it needs no heap and no recorder.
#pragma once

#include "tracer/burst/code_cache.h"
#include "tracer/thread.h"

namespace ripwalk::tracer::burst {

void skim_blocks(std::span<const uint8_t> log, const CodeCache& cache, Thread& thread);
// The part of a block that ran before the thread, which is still there, stopped at `position`.
void skim_part(const Block& block, uint8_t* record, CodeOffset position, Thread& thread);

}  // namespace ripwalk::tracer::burst
