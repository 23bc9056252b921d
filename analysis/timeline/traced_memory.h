// What a trace tells of memory at any time. Only the chunks that touch the bytes are decoded.
#pragma once

#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "analysis/timeline/timeline.h"

namespace ripwalk::analysis {

// Each of these settles the open ones of the `bytes` at `start`, which lie in one page.
class TracedMemory {
 public:
  explicit TracedMemory(Timeline& timeline) : timeline_(timeline) {}

  // By what last happened to them.
  void recall(Time time, Address start, std::span<Byte> bytes) {
    recall(time, timeline_.process(), start, bytes);
  }
  // By what the next access finds, unless they change unseen before it.
  void foresee(Time time, Address start, std::span<Byte> bytes);

 private:
  // Pages, as far as they have been asked for, by chunk.
  class PageCache {
   public:
    // The result is valid until the next call.
    std::span<Byte> at(size_t chunk, ProcessNumber process, Address start, size_t size);

   private:
    std::map<std::tuple<size_t, ProcessNumber, uint64_t>, std::vector<Byte>> pages_;
  };

  void recall(Time time, ProcessNumber process, Address start, std::span<Byte> bytes);
  void recall_before(size_t chunk, ProcessNumber process, Address start, std::span<Byte> bytes);
  void recall_at_end(size_t chunk, ProcessNumber process, Address start, std::span<Byte> bytes);
  // Does to the open bytes what a chunk does. `settle` is called if that takes its items.
  void pass(size_t chunk, ProcessNumber process, Address start, std::span<Byte> bytes,
            RangeSet& open, const std::function<void()>& settle);

  Timeline& timeline_;
  PageCache before_chunk_;
  PageCache after_chunk_;  // what the chunk itself tells
};

}  // namespace ripwalk::analysis
