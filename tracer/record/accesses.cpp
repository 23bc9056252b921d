#include "tracer/record/accesses.h"

#include <algorithm>

namespace ripwalk::tracer {
namespace {

uint32_t entry_count(std::span<const AddressRange> ranges) {
  uint64_t count = 0;
  for (const AddressRange range : ranges)
    count += (range.size() + max_access_size - 1) / max_access_size;
  return static_cast<uint32_t>(count);
}

bool fetch(StepBatch& batch, const MemoryReader& memory, const Access& access, Datum& datum) {
  auto* bytes = reinterpret_cast<uint8_t*>(&datum.word);
  if (access.size > sizeof datum.word) datum.data = bytes = batch.allocate_bytes(access.size);
  return memory.read(access.address, {bytes, access.size}) == access.size;
}

void fill(StepBatch& batch, Access* access, std::span<const AddressRange> ranges,
          const MemoryReader& values, const MemoryReader* old) {
  uint64_t total = 0;
  for (const AddressRange range : ranges) {
    for (uint64_t offset = 0; offset < range.size(); offset += max_access_size, ++access) {
      const auto size =
          static_cast<uint32_t>(std::min<uint64_t>(range.size() - offset, max_access_size));
      *access = {.address = range.start + offset, .size = size};
      total += size;
      if (total > max_valued_bytes) continue;
      access->has_value = fetch(batch, values, *access, access->value);
      access->has_old = old && fetch(batch, *old, *access, access->old);
    }
  }
}

}  // namespace

void MemorySnapshot::capture(const MemoryReader& memory, std::span<const AddressRange> ranges) {
  uint64_t room = max_valued_bytes;
  for (const AddressRange range : ranges) {
    if (!pieces_.empty() && pieces_.back().range == range) continue;
    const size_t offset = bytes_.size();
    const uint64_t wanted = std::min(range.size(), room);
    room -= wanted;
    bytes_.resize(offset + wanted);
    const size_t size = memory.read(range.start, std::span(bytes_).subspan(offset));
    pieces_.push_back({{range.start, range.start + size}, offset});
  }
}

size_t MemorySnapshot::read(Address address, std::span<uint8_t> into) const {
  for (const Piece& piece : pieces_) {
    if (!piece.range.contains(address) || piece.range.end - address < into.size()) continue;
    std::copy_n(&bytes_[piece.offset + (address - piece.range.start)], into.size(), into.begin());
    return into.size();
  }
  return 0;
}

Step& add_step(StepBatch& batch, const Site& site, const StepValues& values) {
  const x86::Footprint& footprint = values.footprint;
  Step& step = batch.add(site, values.written.size(), entry_count(footprint.reads),
                         entry_count(footprint.writes));
  std::ranges::transform(values.written, step.first_register, [&](Register reg) {
    RegisterValue value = values.registers.get(reg);
    if (!is_word(reg)) value.value = batch.store(value.bytes());
    return value;
  });
  fill(batch, step.first_access, footprint.reads, values.read, nullptr);
  fill(batch, step.first_access + step.read_count, footprint.writes, values.now, &values.old);
  return step;
}

}  // namespace ripwalk::tracer
