#include "analysis/origins/search.h"

#include <set>

#include "analysis/chunks/chunk_index.h"
#include "analysis/chunks/shortcut.h"
#include "analysis/origins/annotator.h"
#include "analysis/origins/lookback.h"
#include "trace/rip/touches.h"

namespace ripwalk::analysis {
namespace {

// Those that an Annotator must see.
std::set<size_t> chunks_with(const std::vector<Link>& links, const trace::RipReader& store) {
  std::set<size_t> chunks;
  for (const Link& link : links) {
    if (link.kind == Link::Kind::allocation) continue;
    if (link.site || link.event)
      for (size_t chunk = store.chunk_of(link.step - std::min(link.step, Annotator::lead));
           chunk <= store.chunk_of(link.step); ++chunk)
        chunks.insert(chunk);
    // An event is told with the step that called it, which came before its first stretch.
    for (const uint64_t event : {link.event.value_or(0), link.call_event}) {
      if (event == 0) continue;
      const size_t chunk = store.chunk_of_event(event);
      chunks.insert(
          {chunk, store.chunk_of(std::max<uint64_t>(store.chunks()[chunk].first_step, 1) - 1)});
    }
  }
  return chunks;
}

// The latest before `end` whose steps touch the range.
std::optional<size_t> last_to_touch(AddressRange range, size_t end, trace::RipReader& store) {
  RangeSet wanted;
  wanted.add(range);
  for (size_t chunk = range.empty() ? 0 : end; chunk-- > 0;)
    for (const ChunkChanges changes = ChunkIndex(store).changes_of(chunk);
         const auto& entry : changes.memory) {
      const auto touched = [&] {
        return trace::Touches(store.file(), chunk).parts_of(wanted, trace::Touch::any, entry.first);
      };
      if (!store.guarded(chunk, touched).empty()) return chunk;
    }
  return std::nullopt;
}

void add_block(Link& link, HeapHistory& heap) {
  link.block = HeapHistory::At(heap, link.process, link.step).block_at(link.allocated);
  if (link.kind != Link::Kind::allocation) return;
  const Datum address{link.allocated.value};
  const auto bytes = address.bytes(8).first(std::bit_width(link.made.place.mask));
  link.made.value.assign(bytes.begin(), bytes.end());
  if (!link.block || !link.block->allocated.path[0].site) return;
  link.site = link.block->allocated.path[0].site;
  link.step = link.block->allocated.step();
}

}  // namespace

Chain search(AskedTrace& trace, const Moment& moment, std::optional<std::vector<Place>> places,
             const SearchLimits& limits, size_t& chunks_left) {
  Lookback lookback(trace.store(), moment);
  SearchTarget target = lookback.end();
  target.places = std::move(places);
  return lookback.search(target, limits, chunks_left);
}

std::optional<AddressRange> annotate(AskedTrace& trace, const Moment& moment, Chain& chain,
                                     AddressRange asked) {
  for (Link& link : chain.links)
    if (link.allocated.value) add_block(link, trace.heap());

  Machine machine;
  Annotator annotator(machine, chain.links, asked);
  trace::RipReader& store = trace.store();
  std::set<size_t> stops = chunks_with(chain.links, store);
  if (const auto chunk = last_to_touch(asked, store.chunk_of(*moment.step), store))
    stops.insert(*chunk);
  Shortcut way(store, machine, moment, stops);
  annotator.finish(replay(way, machine, moment, &annotator));
  // Stand-ins for calls are the machine's.
  for (Link& link : chain.links)
    if (link.caller.site && link.caller.site->assembly.empty()) link.caller = {};
  return annotator.last_asked_access();
}

}  // namespace ripwalk::analysis
