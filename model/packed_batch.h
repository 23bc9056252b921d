// Room for the blocks and accesses of PackedSteps, which its maker fills in place.
#pragma once

#include <array>
#include <utility>

#include "model/block_shape.h"

namespace ripwalk {

class PackedBatch {
 public:
  static constexpr size_t max_block_steps = 64;

  bool empty() const { return block_count_ == 0; }
  // Until it is full, it has room for any block.
  bool full() const { return step_count_ >= usual_steps; }

  // Where the accesses of the next block go.
  PackedAccess* next_accesses() { return &accesses_[access_count_]; }
  // The words of all blocks must lie in one array, in their order.
  [[gnu::always_inline]] void add(const BlockShape& shape, const uint64_t* words, int32_t depth,
                                  bool taken) {
    blocks_[block_count_++] = {&shape, words, next_accesses(), depth, taken};
    access_count_ += shape.accesses.size();
    step_count_ += shape.step_count;
  }

  // It must not be empty, and is so afterwards. The result is valid until the next block is made.
  PackedSteps take(ThreadNumber thread, uint64_t first) {
    const auto blocks = std::span(blocks_).first(std::exchange(block_count_, 0));
    return {thread,
            first,
            std::exchange(step_count_, 0),
            blocks,
            {blocks.front().words, blocks.back().words + blocks.back().shape->word_count},
            std::span(accesses_).first(std::exchange(access_count_, 0))};
  }

  // Small enough to stay in the CPU's cache between its maker and its sink.
  static constexpr size_t usual_steps = 1024;

 private:
  size_t block_count_ = 0;
  size_t access_count_ = 0;
  size_t step_count_ = 0;
  std::array<PackedBlock, usual_steps> blocks_;
  std::array<PackedAccess, 2 * (usual_steps + max_block_steps)> accesses_;
};

}  // namespace ripwalk
