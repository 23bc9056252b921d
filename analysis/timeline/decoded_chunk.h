// A chunk held in memory, so that any of its moments can be looked at, in any order.
#pragma once

#include <span>
#include <vector>

#include "analysis/timeline/chunk_memory.h"
#include "analysis/timeline/chunk_threads.h"
#include "analysis/timeline/outline.h"

namespace ripwalk::analysis {

class DecodedChunk {
 public:
  // It may be used again, which spares it the allocating.
  void decode(trace::RipReader& store, const Outline& outline, size_t chunk);

  size_t number() const { return number_; }
  // The last has no items, and stands for the end of the chunk.
  std::span<const Run> runs() const { return runs_; }
  const Run& run_at(uint32_t index) const;
  // Those that have any of the items.
  std::span<const Run> runs_in(IndexSpan items) const;
  IndexSpan part_of(TimeSpan span) const;
  // The number of the step that an item is, or else of the next one.
  uint64_t step_at(uint32_t index) const;

  std::vector<ThreadNumber> threads_at(uint32_t index, ProcessNumber process) const {
    return threads_.live_at(index, process);
  }
  KnownRegisters registers_at(uint32_t index, ThreadNumber thread) const {
    return threads_.registers_at(runs_, index, thread);
  }
  // Valid until the next call.
  const PageHistory& history(ProcessNumber process, Address address) {
    return memory_.history(runs_, process, address);
  }
  const ChunkMemory& memory() const { return memory_; }

 private:
  size_t number_ = SIZE_MAX;
  trace::HeldEvents events_;
  std::vector<Run> runs_;
  ChunkThreads threads_;
  ChunkMemory memory_;
};

}  // namespace ripwalk::analysis
