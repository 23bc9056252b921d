#include "analysis/heap/heap_history.h"

#include <ranges>

#include "analysis/chunks/heap_log.h"

namespace ripwalk::analysis {

const std::vector<HeapChange>& HeapHistory::log_of(size_t chunk) {
  constexpr size_t most_kept = 1 << 18;  // some 25 MB
  if (const auto kept = logs_.find(chunk); kept != logs_.end()) return kept->second;
  if (kept_changes_ > most_kept) {
    logs_.clear();
    kept_changes_ = 0;
  }
  const std::vector<HeapChange>& log = logs_[chunk] = read_heap_log(store_, chunk);
  kept_changes_ += log.size();
  return log;
}

bool HeapHistory::may_concern(size_t chunk, Address address) {
  if (store_.chunks()[chunk].sizes[trace::Section::heap] == 0) return false;
  std::optional<Summary>& summary = summaries_[chunk];
  if (!summary) {
    const std::vector<HeapChange>& log = log_of(chunk);
    summary.emplace();
    for (const HeapChange& change : log) {
      summary->has_only_calls &= change.kind == HeapChange::Kind::call;
      for (const AddressRange range : {range_at(change.effect.freed, 0), change.effect.allocated}) {
        // With the gaps between them, neighbours make one range.
        constexpr uint64_t gap = 32;
        if (range.start.value) summary->changed.add(range_at(range.start, range.size() + gap));
      }
    }
  }
  return !summary->has_only_calls || summary->changed.overlaps(range_at(address, 1));
}

void HeapHistory::scan_back(ProcessNumber process, uint64_t step, uint64_t first_step,
                            Address address, const auto& visit) {
  const auto chunks = store_.chunks();
  size_t chunk =
      std::ranges::upper_bound(chunks, step, {}, &trace::ChunkHeader::first_step) - chunks.begin();
  while (chunk > 0 && chunks[chunk - 1].end_step() >= first_step) {
    --chunk;
    if (!may_concern(chunk, address)) continue;
    for (const HeapChange& change : std::views::reverse(log_of(chunk))) {
      if (change.process != process || change.step > step) continue;
      if (change.kind == HeapChange::Kind::fork)
        process = change.parent;
      else if (change.kind == HeapChange::Kind::unseen || visit(change))
        return;
    }
  }
}

std::optional<HeapBlock> HeapHistory::At::block_at(Address address) const {
  return block_from(address, step_);
}

std::optional<HeapBlock> HeapHistory::At::block_from(Address start, uint64_t allocated_by) const {
  std::optional<HeapBlock> block;
  history_.scan_back(process_, allocated_by, 0, start, [&](const HeapChange& change) {
    const HeapBlock made{change.effect.allocated};
    if (!made.range.start.value || !made.extent().contains(start)) return false;
    block = {made.range, call_of(change)};
    return true;
  });
  if (!block) return block;

  // Its address may have been used again, so the earliest free counts.
  history_.scan_back(
      process_, step_, block->allocated.done_at, block->range.start, [&](const HeapChange& change) {
        if (change.step <= block->allocated.done_at && change.effect.allocated == block->range)
          return true;
        if (block->is_freed_by(change)) block->freed = call_of(change);
        return false;
      });
  return block;
}

}  // namespace ripwalk::analysis
