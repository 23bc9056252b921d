#include "analysis/timeline/traced_memory.h"

#include <algorithm>

namespace ripwalk::analysis {
namespace {

constexpr size_t most_cached_pages = 4096;

bool is_open(const Byte& byte) { return byte.state == Byte::open; }

RangeSet open_parts(Address start, std::span<const Byte> bytes) {
  RangeSet open;
  for (auto first = std::ranges::find_if(bytes, is_open); first != bytes.end();) {
    const auto end = std::find_if_not(first, bytes.end(), is_open);
    open.add(range_at(start + (first - bytes.begin()), end - first));
    first = std::find_if(end, bytes.end(), is_open);
  }
  return open;
}

void fill_open(std::span<Byte> bytes, std::span<const Byte> from) {
  for (size_t i = 0; i < bytes.size(); ++i)
    if (is_open(bytes[i])) bytes[i] = from[i];
}

}  // namespace

std::span<Byte> TracedMemory::PageCache::at(size_t chunk, ProcessNumber process, Address start,
                                            size_t size) {
  if (pages_.size() > most_cached_pages) pages_.clear();
  const auto page = pages_.try_emplace({chunk, process, start.value / page_size}, page_size).first;
  return std::span(page->second).subspan(start.value % page_size, size);
}

void TracedMemory::recall(Time time, ProcessNumber process, Address start, std::span<Byte> bytes) {
  const std::shared_ptr<DecodedChunk> chunk = timeline_.chunk(time.chunk);
  chunk->history(process, start).settle(start, bytes, time.index, Direction::backward);
  if (std::ranges::none_of(bytes, is_open)) return;
  if (timeline_.summary(time.chunk).changes.children.contains(process))
    for (const Run& run : chunk->runs())
      if (const auto* fork = run.event<Fork>();
          fork && fork->process == process && fork->parent < process)
        return recall({time.chunk, run.items.first}, fork->parent, start, bytes);
  chunk->memory().settle_at_start(process, start, bytes);

  fill_open(bytes, before_chunk_.at(time.chunk, process, start, bytes.size()));
  std::vector<Byte> earlier(bytes.size());
  std::ranges::transform(bytes, earlier.begin(), [](Byte byte) {
    return Byte{is_open(byte) ? Byte::open : Byte::unknown};
  });
  recall_before(time.chunk, process, start, earlier);
  const std::span<Byte> cached = before_chunk_.at(time.chunk, process, start, bytes.size());
  for (size_t i = 0; i < bytes.size(); ++i)
    if (is_open(bytes[i]))
      cached[i] = bytes[i] = is_open(earlier[i]) ? Byte{Byte::unknown} : earlier[i];
}

void TracedMemory::pass(size_t chunk, ProcessNumber process, Address start, std::span<Byte> bytes,
                        RangeSet& open, const std::function<void()>& settle) {
  ChunkSummary& summary = timeline_.summary(chunk);
  const auto changed = summary.changes.memory.find(process);
  if (changed == summary.changes.memory.end()) return;
  const auto overlaps = [&](const RangeSet& ranges) {
    return std::ranges::any_of(open.all(), [&](AddressRange one) { return ranges.overlaps(one); });
  };
  if (overlaps(changed->second.shown) ||
      !timeline_.touched(chunk, open, trace::Touch::any, process).empty()) {
    settle();
  } else if (overlaps(changed->second.forgotten)) {
    for (const AddressRange part :
         changed->second.forgotten.parts_of(range_at(start, bytes.size())))
      for (Byte& byte : bytes.subspan(part.start - start, part.size()))
        if (is_open(byte)) byte.state = Byte::unknown;
  } else {
    return;
  }
  open = open_parts(start, bytes);
}

void TracedMemory::recall_before(size_t chunk, ProcessNumber process, Address start,
                                 std::span<Byte> bytes) {
  for (RangeSet open = open_parts(start, bytes); open.range_count() > 0 && chunk > 0;) {
    if (timeline_.summary(--chunk).changes.children.contains(process))
      return recall({chunk, UINT32_MAX}, process, start, bytes);
    pass(chunk, process, start, bytes, open, [&] { recall_at_end(chunk, process, start, bytes); });
  }
}

void TracedMemory::recall_at_end(size_t chunk, ProcessNumber process, Address start,
                                 std::span<Byte> bytes) {
  const Address first = start - start.value % page_size;
  const std::span<Byte> page = after_chunk_.at(chunk, process, first, page_size);
  if (std::ranges::all_of(page, is_open))
    timeline_.chunk(chunk)
        ->history(process, first)
        .settle(first, page, UINT32_MAX, Direction::backward);
  fill_open(bytes, page.subspan(start - first));
}

void TracedMemory::foresee(Time time, Address start, std::span<Byte> bytes) {
  const ProcessNumber process = timeline_.process();
  const auto settle = [&] {
    timeline_.chunk(time.chunk)
        ->history(process, start)
        .settle(start, bytes, time.index, Direction::forward);
  };
  settle();
  RangeSet open = open_parts(start, bytes);
  while (open.range_count() > 0 && time.chunk + 1 < timeline_.chunk_count()) {
    time = {time.chunk + 1, 0};
    pass(time.chunk, process, start, bytes, open, settle);
  }
}

}  // namespace ripwalk::analysis
