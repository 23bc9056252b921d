// Tells which chunks of a .rip file can matter to a question, without decoding their steps.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "analysis/chunks/chunk_changes.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

using WantedMemory = std::map<ProcessNumber, RangeSet>;

class ChunkIndex {
 public:
  explicit ChunkIndex(trace::RipReader& store) : store_(store) {}

  ChunkChanges changes_of(size_t chunk) const;
  // The parts of `wanted` that the chunk's steps touch so, or that its other events change.
  std::vector<AddressRange> touched(size_t chunk, const ChunkChanges& changes,
                                    const WantedMemory::value_type& wanted,
                                    trace::Touch touch) const;
  // For each byte, the last chunk before `end` that touches it. A child's bytes that none has
  // touched since its fork are its parent's.
  std::set<size_t> last_to_touch(WantedMemory wanted, size_t end) const;

 private:
  trace::RipReader& store_;
};

}  // namespace ripwalk::analysis
