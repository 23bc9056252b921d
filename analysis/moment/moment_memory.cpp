#include "analysis/moment/moment_memory.h"

#include <algorithm>

#include "analysis/timeline/traced_memory.h"

namespace ripwalk::analysis {

struct MomentMemory::Lookup {
  Lookup(trace::RipReader& store, const Position& position)
      : timeline(store, position.thread->process->number, [] {}),
        time(position.at_end ? timeline.whole().end : timeline.time_of(position.step)),
        chunk(timeline.chunk(time.chunk)) {}

  Timeline timeline;
  TracedMemory memory{timeline};
  Time time;
  std::shared_ptr<DecodedChunk> chunk;  // each read needs it, so it is kept decoded
};

MomentMemory::MomentMemory(trace::RipReader& store, const Position& position)
    : store_(store), position_(position) {}

MomentMemory::~MomentMemory() = default;

uint64_t MomentMemory::decoded_steps() const {
  return lookup_ ? lookup_->timeline.decoded_steps() : 0;
}

void MomentMemory::read_in_page(AddressRange range,
                                std::vector<std::optional<uint8_t>>& into) const {
  const std::vector<MemoryBlock> on_stack = position_.thread->process->memory.blocks_in(range);
  if (on_stack.size() == 1 && on_stack[0].bytes.size() == range.size()) {
    into.insert(into.end(), on_stack[0].bytes.begin(), on_stack[0].bytes.end());
    return;
  }

  if (!lookup_) lookup_ = std::make_unique<Lookup>(store_, position_);
  std::vector<Byte> bytes(range.size());
  lookup_->memory.recall(lookup_->time, range.start, bytes);
  for (const AddressRange part : unknown_.parts_of(range))
    std::fill_n(&bytes[part.start - range.start], part.size(), Byte{});
  for (const Byte byte : bytes)
    into.push_back(byte.state == Byte::known ? std::optional(byte.value) : std::nullopt);
}

void MomentMemory::read_all(AddressRange range, std::vector<std::optional<uint8_t>>& into) const {
  while (!range.empty()) {
    const uint64_t size = std::min(range.size(), page_size - range.start.value % page_size);
    read_in_page(range_at(range.start, size), into);
    range.start = range.start + size;
  }
}

size_t MomentMemory::read(Address address, std::span<uint8_t> into) const {
  std::vector<std::optional<uint8_t>> bytes;
  read_all(range_at(address, into.size()), bytes);
  size_t count = 0;
  for (; count < bytes.size() && bytes[count]; ++count) into[count] = *bytes[count];
  return count;
}

}  // namespace ripwalk::analysis
