// The latest chunks of a store that is being written, and what the earlier ones add to its catalog.
#pragma once

#include <deque>
#include <memory>

#include "analysis/last/lasting_image.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

class ChunkRing {
 public:
  // It keeps more than `steps`, as far as there are so many and they fit in `most_bytes`.
  ChunkRing(uint64_t steps, uint64_t most_bytes) : wanted_(steps), most_bytes_(most_bytes) {}

  // Takes what a ChunkWriter writes.
  void add(std::string_view bytes);

  // All of it as a store, whose steps count from the first that was kept. Nothing may be added
  // afterwards. Null if nothing was.
  std::unique_ptr<trace::RipReader> close();
  // In that store, the chunks before this one have only their catalog.
  size_t first_whole_chunk() const { return hollow_chunks_; }
  uint64_t dropped_steps() const { return dropped_steps_; }
  // As the first whole chunk finds it.
  LastingImage& image() { return image_; }

 private:
  void drop_oldest();

  uint64_t wanted_;
  uint64_t most_bytes_;
  std::deque<trace::PackedChunk> chunks_;
  uint64_t bytes_ = 0;  // of those
  trace::ContainerWriter container_;
  std::string file_;  // so far, the hollow chunks
  size_t hollow_chunks_ = 0;
  uint64_t dropped_steps_ = 0;
  LastingImage image_;
};

}  // namespace ripwalk::analysis
