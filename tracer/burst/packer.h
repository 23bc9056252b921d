// Hands blocks of the log on as packed steps. This is the innermost loop of `record`.
#pragma once

#include <span>

#include "tracer/burst/code_cache.h"
#include "tracer/record/recorder.h"

namespace ripwalk::tracer::burst {

struct Packed {
  size_t bytes = 0;  // of the log
  uint64_t steps = 0;
  const Block* last = nullptr;
};

// It stops at the first block that needs Steps. Reads in `unreadable` do, as they get no value.
Packed pack_blocks(std::span<const uint8_t> log, const CodeCache& cache, AddressRange unreadable,
                   Thread& thread, Recorder& recorder);

}  // namespace ripwalk::tracer::burst
