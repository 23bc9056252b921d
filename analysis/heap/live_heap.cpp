#include "analysis/heap/live_heap.h"

#include <algorithm>

namespace ripwalk::analysis {

void LiveHeap::Recent::forget(AddressRange range) {
  const uint64_t size = std::min(range.size() + stride, stride * slots.size());
  for (uint64_t offset = 0; offset < size; offset += stride) at(range.start + offset) = nullptr;
}

const HeapBlock* LiveHeap::find(Address address) const {
  const HeapBlock*& recent = recent_.at(address);
  if (recent && recent->range.contains(address)) return recent;
  const auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return nullptr;
  const HeapBlock& block = std::prev(after)->second;
  return block.extent().contains(address) ? recent = &block : nullptr;
}

std::optional<HeapBlock> LiveHeap::block_at(Address address) const {
  const HeapBlock* const block = find(address);
  return block ? std::optional(*block) : std::nullopt;
}

void LiveHeap::apply(const HeapChange& change) {
  if (change.effect.freed.value)
    if (const auto old = blocks_.find(change.effect.freed);
        old != blocks_.end() && !old->second.freed && old->second.is_freed_by(change))
      old->second.freed = call_of(change);
  if (!change.effect.allocated.start.value) return;

  const HeapBlock block{change.effect.allocated, call_of(change)};
  auto old = blocks_.lower_bound(block.range.start);
  if (old != blocks_.begin() && std::prev(old)->second.range.end > block.range.start) --old;
  if (old != blocks_.end() && old->second.range == block.range) {
    old->second = block;
    return;
  }
  for (; old != blocks_.end() && old->first < block.extent().end; old = blocks_.erase(old))
    recent_.forget(old->second.range);
  blocks_.emplace_hint(old, block.range.start, block);
}

void LiveHeap::add_held_sites(std::unordered_set<const Site*>& into) const {
  for (const auto& [start, block] : blocks_)
    for (const HeapCall& call : {block.allocated, block.freed.value_or(HeapCall{})})
      for (const CallStep one : call.path) into.insert(one.site);
}

LiveHeaps::LiveHeaps(Machine& machine, Machine::HeapListener listener) {
  machine.tell_heap_changes_to([this, listener = std::move(listener)](const HeapChange& change) {
    LiveHeap& heap = heaps_[change.process];
    switch (change.kind) {
      case HeapChange::Kind::call: heap.apply(change); break;
      case HeapChange::Kind::unseen: heap = {}; break;
      case HeapChange::Kind::fork: heap = heaps_[change.parent];
    }
    if (listener) listener(change);
  });
}

void LiveHeaps::add_held_sites(std::unordered_set<const Site*>& into) const {
  for (const auto& [process, heap] : heaps_) heap.add_held_sites(into);
}

}  // namespace ripwalk::analysis
