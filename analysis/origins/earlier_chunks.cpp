#include "analysis/origins/earlier_chunks.h"

#include <algorithm>
#include <utility>

#include "analysis/chunks/checkpoint.h"
#include "analysis/chunks/chunk_index.h"
#include "analysis/chunks/shortcut.h"

namespace ripwalk::analysis {

namespace {

bool can_matter(trace::RipReader& store, size_t chunk, const Needs& needs) {
  if (needs.event && store.chunk_of_event(*needs.event) == chunk) return true;
  const ChunkIndex index(store);
  const ChunkChanges changes = index.changes_of(chunk);
  return std::ranges::any_of(
             needs.threads,
             [&](ThreadNumber thread) { return changes.threads.contains(thread); }) ||
         std::ranges::any_of(needs.memory, [&](const auto& wanted) {
           return changes.children.contains(wanted.first) ||
                  !index.affected(chunk, changes, wanted, Effect::change).empty();
         });
}

}  // namespace

Refill refill_from(EventSource& source, uint64_t step, Machine& machine, History& history) {
  trace::RipReader* const store = store_of(source);
  return [&, store, chunk = store ? store->chunk_of(step) : 0](
             const Needs& needs) mutable -> std::optional<uint64_t> {
    while (chunk > 0) {
      if (!can_matter(*store, --chunk, needs)) continue;
      const size_t last = std::exchange(chunk, store->start_for(chunk));
      restore_checkpoint(*store, chunk, machine);
      store->seek(chunk, last + 1);
      replay_all(*store, machine, history);
      return store->chunks()[last].end_step();
    }
    return std::nullopt;
  };
}

std::set<size_t> chunks_with(const std::vector<Link>& links, EventSource& source) {
  const trace::RipReader* const store = store_of(source);
  std::set<size_t> chunks;
  for (const Link& link : store ? std::span(links) : std::span<const Link>()) {
    if (link.site || link.event) chunks.insert(store->chunk_of(link.step));
    // An event is told with the step that called it, which came before its first stretch.
    for (const uint64_t event : {link.event.value_or(0), link.call_event}) {
      if (event == 0) continue;
      const size_t chunk = store->chunk_of_event(event);
      chunks.insert(
          {chunk, store->chunk_of(std::max<uint64_t>(store->chunks()[chunk].first_step, 1) - 1)});
    }
  }
  return chunks;
}

}  // namespace ripwalk::analysis
