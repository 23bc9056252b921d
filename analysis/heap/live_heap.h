// The heap of each process, for a reader that goes through a trace from its start.
#pragma once

#include <array>
#include <map>
#include <unordered_set>

#include "analysis/heap/block.h"
#include "analysis/machine/machine.h"

namespace ripwalk::analysis {

class LiveHeap final : public Blocks {
 public:
  std::optional<HeapBlock> block_at(Address address) const override;
  const HeapBlock* find(Address address) const;
  void apply(const HeapChange& change);
  void add_held_sites(std::unordered_set<const Site*>& into) const;

 private:
  // The blocks that were found last, by their addresses. A copy of the heap starts without any.
  struct Recent {
    static constexpr uint64_t stride = 32;
    std::array<const HeapBlock*, 4096> slots{};

    Recent() = default;
    Recent(const Recent&) {}
    Recent& operator=(const Recent&) {
      slots = {};
      return *this;
    }
    const HeapBlock*& at(Address address) { return slots[address.value / stride % slots.size()]; }
    void forget(AddressRange range);
  };

  std::map<Address, HeapBlock> blocks_;  // a freed one stays until its memory is used again
  mutable Recent recent_;
};

class LiveHeaps {
 public:
  // The listener is told of each change once it is made.
  explicit LiveHeaps(Machine& machine, Machine::HeapListener listener = {});
  LiveHeaps(const LiveHeaps&) = delete;

  const LiveHeap& of(ProcessNumber process) { return heaps_[process]; }
  void add_held_sites(std::unordered_set<const Site*>& into) const;

 private:
  std::map<ProcessNumber, LiveHeap> heaps_;
};

}  // namespace ripwalk::analysis
