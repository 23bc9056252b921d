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

}  // namespace ripwalk::analysis
