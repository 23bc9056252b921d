// What is still true of the memory image, after steps that are left out of a trace.
#pragma once

#include <map>
#include <memory>

#include "analysis/chunks/chunk_changes.h"
#include "model/event_stream.h"
#include "trace/rip/container.h"

namespace ripwalk::analysis {

class LastingImage {
 public:
  // A whole chunk is left out. Its steps aren't decoded.
  void pass_over(const trace::PackedChunk& chunk);

  // For a part of a chunk: its pieces and writes, and at last its other changes.
  void add(MemoryImage piece);
  void overwrite(ProcessNumber process, AddressRange range);
  void forget(const ChunkChanges& changes);

  bool empty() const { return images_.empty(); }
  void send(ProcessNumber process, EventSink& out) const;

 private:
  struct Image {
    IntervalMap<Interval<std::shared_ptr<const MemoryImage>>> pieces;
    RangeSet standing;  // the part of them that is still true
  };

  std::map<ProcessNumber, Image> images_;
};

}  // namespace ripwalk::analysis
