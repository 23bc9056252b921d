// Finds the node that a chunk has run at an address. Nearly every return asks, so this is one flat
// table.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace ripwalk::trace {

template <typename Node>
class LiveNodes {
 public:
  Node* find(uint32_t image, uint64_t rip) { return entry_for(image, rip).node; }
  // Gives the node that it replaces, or null.
  Node* put(uint32_t image, Node& node) {
    if (2 * ++puts_ > entries_.size())
      for (const Entry& old : std::exchange(entries_, std::vector<Entry>(2 * entries_.size())))
        if (old.node) entry_for(old.image, old.rip) = old;
    return std::exchange(entry_for(image, node.rip), {node.rip, &node, image}).node;
  }
  void clear() {
    std::ranges::fill(entries_, Entry{});
    puts_ = 0;
  }

 private:
  struct Entry {
    uint64_t rip = 0;
    Node* node = nullptr;
    uint32_t image = 0;
  };

  // Neighbouring instructions get neighbouring entries, which spares cold code most cache misses.
  Entry& entry_for(uint32_t image, uint64_t rip) {
    const uint64_t start = ((rip / 16 + image) * 0x9e3779b97f4a7c15 >> 32) + rip % 16 / 2;
    for (uint64_t index = start;; ++index) {
      Entry& entry = entries_[index & (entries_.size() - 1)];
      if (!entry.node || (entry.rip == rip && entry.image == image)) return entry;
    }
  }

  std::vector<Entry> entries_ = std::vector<Entry>(1024);
  size_t puts_ = 0;
};

}  // namespace ripwalk::trace
