#include "analysis/chunks/chunk_index.h"

#include <ranges>

namespace ripwalk::analysis {

ChunkChanges ChunkIndex::changes_of(size_t chunk) const {
  return store_.guarded(chunk, [&] {
    return ChunkChanges::read(store_.file().section(chunk, trace::Section::changes));
  });
}

std::vector<AddressRange> ChunkIndex::affected(size_t chunk, const ChunkChanges& changes,
                                               const WantedMemory::value_type& wanted,
                                               Effect effect) const {
  const ProcessNumber process = wanted.first;
  const auto changed = changes.memory.find(process);
  if (changed == changes.memory.end()) return {};
  const trace::Touch touch = effect == Effect::change ? trace::Touch::write : trace::Touch::any;
  std::vector<AddressRange> parts = store_.guarded(chunk, [&] {
    return trace::Touches(store_.file(), chunk).parts_of(wanted.second, touch, process);
  });
  const auto add = [&](const RangeSet& ranges) {
    for (const AddressRange range : ranges.all())
      std::ranges::copy(wanted.second.parts_of(range), std::back_inserter(parts));
  };
  add(changed->second.shown);
  if (effect == Effect::change) add(changed->second.forgotten);
  return parts;
}

std::set<size_t> ChunkIndex::last_to_affect(const WantedMemory& wanted, size_t end) const {
  std::set<size_t> found;
  WantedMemory untouched = wanted;
  WantedMemory unaffected = wanted;  // a part of that
  for (size_t chunk = end; chunk-- > 0 && !untouched.empty();) {
    const ChunkChanges changes = changes_of(chunk);
    for (auto& entry : untouched) {
      const auto changed = changes.memory.find(entry.first);
      if (changed == changes.memory.end()) continue;
      RangeSet& left = unaffected[entry.first];
      for (const AddressRange part : affected(chunk, changes, entry, Effect::touch)) {
        entry.second.remove(part);
        left.remove(part);
        found.insert(chunk);
      }
      for (const AddressRange range : changed->second.forgotten.all()) {
        if (left.overlaps(range)) found.insert(chunk);
        left.remove(range);
      }
    }
    std::erase_if(untouched, [](const auto& entry) { return entry.second.range_count() == 0; });
    // Children have higher numbers than their parents.
    for (const auto& [child, parent] : std::views::reverse(changes.children))
      for (WantedMemory* memory : {&untouched, &unaffected}) {
        const auto inherited = memory->extract(child);
        if (!inherited) continue;
        for (const AddressRange range : inherited.mapped().all()) (*memory)[parent].add(range);
        found.insert(chunk);
      }
  }
  return found;
}

}  // namespace ripwalk::analysis
