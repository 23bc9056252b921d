// Heap blocks, and which of them an address belongs to.
#pragma once

#include <optional>

#include "analysis/machine/heap_change.h"

namespace ripwalk::analysis {

struct HeapCall {
  // The step that made the call.
  uint64_t step() const { return path[0].step; }

  ThreadNumber thread{};
  uint64_t done_at = 0;  // the first step after it
  CallPath path;
};

inline HeapCall call_of(const HeapChange& change) {
  return {change.thread, change.step, change.path};
}

struct HeapBlock {
  // Even an empty block has an address of its own.
  AddressRange extent() const { return range.empty() ? range_at(range.start, 1) : range; }
  bool is(const HeapBlock& other) const {
    return range == other.range && allocated.done_at == other.allocated.done_at;
  }
  // While one thread is still in free, another may be given the same memory.
  bool is_freed_by(const HeapChange& change) const {
    return change.effect.freed == range.start &&
           (change.thread == allocated.thread || change.path[0].step >= allocated.done_at);
  }

  AddressRange range;
  HeapCall allocated;
  std::optional<HeapCall> freed;
};

// The blocks of a process at one moment.
class Blocks {
 public:
  virtual ~Blocks() = default;

  // The latest that has held the address, freed or not.
  virtual std::optional<HeapBlock> block_at(Address address) const = 0;

  // The same, or else a block that ends just before the address, if that is newer.
  std::optional<HeapBlock> block_near(Address address) const {
    // An allocator pads a block and puts a header before the next.
    constexpr uint64_t widest_gap = 32;
    std::optional<HeapBlock> holder = block_at(address);
    if (holder && !holder->freed) return holder;
    for (uint64_t back = (address.value - 1) % 8 + 1; back <= widest_gap; back += 8) {
      std::optional<HeapBlock> before = block_at(address - back);
      if (!before) continue;
      const bool is_newer = !holder || before->allocated.done_at > holder->allocated.done_at;
      return is_newer ? before : holder;
    }
    return holder;
  }
};

}  // namespace ripwalk::analysis
