#include "tracer/record/accesses.h"

#include <algorithm>

namespace ripwalk::tracer {
namespace {

// Calls visit(address, size, is_valued) for each entry that the ranges are split into.
void for_each_entry(std::span<const AddressRange> ranges, const auto& visit) {
  uint64_t total = 0;
  for (AddressRange rest : ranges) {
    while (!rest.empty()) {
      const bool is_valued =
          total + std::min<uint64_t>(rest.size(), max_access_size) <= max_valued_bytes;
      const auto size = static_cast<uint32_t>(
          std::min<uint64_t>(rest.size(), is_valued ? max_access_size : max_valueless_size));
      visit(rest.start, size, is_valued);
      rest.start = rest.start + size;
      total += size;
    }
  }
}

uint32_t entry_count(std::span<const AddressRange> ranges) {
  uint32_t count = 0;
  for_each_entry(ranges, [&](Address, uint32_t, bool) { ++count; });
  return count;
}

bool fetch(StepBatch& batch, const MemoryReader& memory, const Access& access, Datum& datum) {
  auto* bytes = reinterpret_cast<uint8_t*>(&datum.word);
  if (access.size > sizeof datum.word) datum.data = bytes = batch.allocate_bytes(access.size);
  return memory.read(access.address, {bytes, access.size}) == access.size;
}

void fill(StepBatch& batch, Access* access, std::span<const AddressRange> ranges,
          const MemoryReader& values, const MemoryReader* old) {
  for_each_entry(ranges, [&](Address address, uint32_t size, bool is_valued) {
    *access = {.address = address, .size = size};
    access->has_value = is_valued && fetch(batch, values, *access, access->value);
    access->has_old = is_valued && old && fetch(batch, *old, *access, access->old);
    ++access;
  });
}

}  // namespace

void MemorySnapshot::capture(const MemoryReader& memory, std::span<const AddressRange> ranges) {
  uint64_t room = max_valued_bytes;
  for (const AddressRange range : ranges) {
    if (!ranges_.empty() && ranges_.back() == range) continue;
    const size_t offset = bytes_.size();
    const uint64_t wanted = std::min(range.size(), room);
    room -= wanted;
    bytes_.resize(offset + wanted);
    const size_t size = memory.read(range.start, std::span(bytes_).subspan(offset));
    bytes_.resize(offset + size);
    ranges_.push_back({range.start, range.start + size});
  }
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
