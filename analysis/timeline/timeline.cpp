#include "analysis/timeline/timeline.h"

#include <algorithm>

#include "analysis/chunks/chunk_index.h"

namespace ripwalk::analysis {
namespace {

// Each takes some 70 MB, and the kernel takes longer to provide those than a chunk takes to decode.
constexpr size_t kept_chunks = 2;

}  // namespace

Timeline::Timeline(trace::RipReader& store, ProcessNumber process,
                   std::function<void()> on_progress)
    : store_(store),
      process_(process),
      on_progress_(std::move(on_progress)),
      outline_(store),
      summaries_(store.chunks().size()) {}

bool Timeline::is_decoded(size_t number) const {
  return std::ranges::count(decoded_, number, &DecodedChunk::number) > 0;
}

std::shared_ptr<DecodedChunk> Timeline::chunk(size_t number) {
  auto found = std::ranges::find(decoded_, number, &DecodedChunk::number);
  if (found == decoded_.end()) {
    note_progress();
    if (decoded_.size() >= kept_chunks)
      found = std::ranges::find_if(decoded_, [](const auto& one) { return one.use_count() == 1; });
    if (found == decoded_.end()) found = decoded_.insert(found, std::make_shared<DecodedChunk>());
    (*found)->decode(store_, outline_, number);
    decoded_steps_ += store_.chunks()[number].steps;
  }
  std::rotate(found, found + 1, decoded_.end());
  return decoded_.back();
}

Time Timeline::time_of(uint64_t step) {
  const std::shared_ptr<DecodedChunk> decoded = chunk(store_.chunk_of(step));
  const Run& run = std::ranges::upper_bound(decoded->runs(), step, {}, &Run::first_step)[-1];
  return {decoded->number(), static_cast<uint32_t>(run.items.first + (step - run.first_step))};
}

ChunkSummary& Timeline::summary(size_t number) {
  std::unique_ptr<ChunkSummary>& summary = summaries_[number];
  if (summary) return *summary;
  note_progress();
  summary = std::make_unique<ChunkSummary>(
      ChunkSummary{ChunkIndex(store_).changes_of(number),
                   store_.guarded(number, [&] { return trace::Touches(store_.file(), number); })});
  summary->changes.variables = {};
  return *summary;
}

std::vector<AddressRange> Timeline::touched(size_t number, const RangeSet& wanted,
                                            trace::Touch touch, ProcessNumber process) {
  trace::Touches& touches = summary(number).touches;
  return store_.guarded(number, [&] { return touches.parts_of(wanted, touch, process); });
}

std::optional<uint32_t> Timeline::scan_runs(const DecodedChunk& chunk, IndexSpan items,
                                            Direction direction, const Match& match) {
  const std::span<const Run> runs = chunk.runs_in(items);
  for (size_t i = 0; i < runs.size(); ++i) {
    const Run& run = runs[direction == Direction::forward ? i : runs.size() - 1 - i];
    const IndexSpan part{std::max(items.first, run.items.first),
                         std::min(items.end, run.items.end)};
    if (const std::optional<uint32_t> index = match(run, part)) return index;
  }
  return std::nullopt;
}

std::optional<Cursor> Timeline::find(TimeSpan span, Direction direction,
                                     std::optional<ThreadNumber> thread, const Match& match) {
  return scan_chunks(span, direction, [&](size_t number) -> std::optional<Cursor> {
    const ChunkChanges& changes = summary(number).changes;
    if (thread ? !changes.threads.contains(*thread) : !changes.memory.contains(process_))
      return std::nullopt;
    const std::shared_ptr<DecodedChunk> decoded = chunk(number);
    const auto index = scan_runs(
        *decoded, decoded->part_of(span), direction, [&](const Run& run, IndexSpan items) {
          const bool is_chosen = thread ? run.thread == thread : run.process == process_;
          return is_chosen ? match(run, items) : std::nullopt;
        });
    if (!index) return std::nullopt;
    return Cursor{{number, *index}, *decoded->run_at(*index).thread};
  });
}

std::optional<Cursor> Timeline::find_run(TimeSpan span, Direction direction,
                                         std::optional<ThreadNumber> thread,
                                         const std::function<bool(const Run&)>& is_wanted) {
  return find(span, direction, thread, [&](const Run& run, IndexSpan items) {
    const uint32_t nearest = direction == Direction::forward ? items.first : items.end - 1;
    return is_wanted(run) ? std::optional(nearest) : std::nullopt;
  });
}

}  // namespace ripwalk::analysis
