// Room for the blocks and accesses of PackedSteps, which its maker fills in place.
#pragma once

#include <array>
#include <utility>

#include "model/block_shape.h"

namespace ripwalk {

class PackedBatch {
 public:
  static constexpr size_t max_block_steps = 64;
  // Small enough to stay in the CPU's cache between its maker and its sink.
  static constexpr size_t usual_steps = 4096;

  PackedBatch() = default;  // NOLINT(*-member-init): only what has been added is read
  PackedBatch(const PackedBatch&) = delete;

  size_t steps() const { return steps_; }
  // Until it is full, it has room for any block.
  bool full() const { return steps_ >= usual_steps; }

  // Where the accesses of the next block go.
  PackedAccess* next_accesses() { return next_access_; }
  // The words of all blocks must lie in one array, in their order.
  [[gnu::always_inline]] void add(const BlockShape& shape, const uint64_t* words, int32_t depth,
                                  bool taken) {
    *next_block_++ = {&shape, words, next_access_, depth, taken};
    next_access_ += shape.access_count;
    steps_ += shape.step_count;
  }

  // It must have steps, and has none afterwards. The result is valid until the next block is made.
  PackedSteps take(ThreadNumber thread, uint64_t first) {
    const std::span blocks(blocks_.data(), std::exchange(next_block_, blocks_.data()));
    return {thread,
            first,
            std::exchange(steps_, 0),
            blocks,
            {blocks.front().words, blocks.back().words + blocks.back().shape->word_count},
            {accesses_.data(), std::exchange(next_access_, accesses_.data())}};
  }

 private:
  std::array<PackedBlock, usual_steps> blocks_;
  std::array<PackedAccess, 2 * (usual_steps + max_block_steps)> accesses_;
  PackedBlock* next_block_ = blocks_.data();
  PackedAccess* next_access_ = accesses_.data();
  uint32_t steps_ = 0;
};

}  // namespace ripwalk
