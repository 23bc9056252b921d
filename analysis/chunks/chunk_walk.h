// Reads chosen chunks of a .rip file in order, and restores the Machine after each skipped stretch.
#pragma once

#include <functional>

#include "analysis/machine/machine.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

class ChunkWalk {
 public:
  // The machine is new, and the caller gives it the events that it reads.
  ChunkWalk(trace::RipReader& store, Machine& machine) : store_(store), machine_(machine) {}

  // The store goes on with this chunk, and ends before `end`. After a gap, the chunk must have a
  // checkpoint, and `show` sees the gap's descriptions. Says whether there was a gap.
  bool go_to(size_t chunk, size_t end, const std::function<void(const Event&)>& show = {});

 private:
  trace::RipReader& store_;
  Machine& machine_;
  size_t next_chunk_ = 0;  // the first that the machine hasn't had
};

}  // namespace ripwalk::analysis
