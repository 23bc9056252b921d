// Brings the types of analysis/timeline/ into this layer's namespace.
#pragma once

#include "analysis/timeline/traced_memory.h"

namespace ripwalk::replay {

using analysis::Byte;
using analysis::ChunkSummary;
using analysis::Cursor;
using analysis::DecodedChunk;
using analysis::Direction;
using analysis::IndexSpan;
using analysis::KnownRegisters;
using analysis::MemoryEffect;
using analysis::Outline;
using analysis::PageHistory;
using analysis::Run;
using analysis::Time;
using analysis::Timeline;
using analysis::TimeSpan;
using analysis::TracedMemory;

}  // namespace ripwalk::replay
