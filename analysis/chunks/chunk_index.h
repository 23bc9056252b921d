// Tells which chunks of a .rip file can matter to a question, without decoding their steps.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "analysis/chunks/chunk_changes.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

using WantedMemory = std::map<ProcessNumber, RangeSet>;

// Each of these takes in the memory that the events between the steps show.
enum class Effect : uint8_t {
  touch,   // a step reads or writes it
  change,  // a step writes it, or it becomes unknown
};

class ChunkIndex {
 public:
  explicit ChunkIndex(trace::RipReader& store) : store_(store) {}

  ChunkChanges changes_of(size_t chunk) const;
  // The parts of `wanted` that the chunk has such an effect on.
  std::vector<AddressRange> affected(size_t chunk, const ChunkChanges& changes,
                                     const WantedMemory::value_type& wanted, Effect effect) const;

 private:
  trace::RipReader& store_;
};

}  // namespace ripwalk::analysis
