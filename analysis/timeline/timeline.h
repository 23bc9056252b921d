// One process's part of a trace: its chunks, decoded when they are needed, and searches in them.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/chunks/chunk_changes.h"
#include "analysis/timeline/decoded_chunk.h"
#include "trace/rip/touches.h"

namespace ripwalk::analysis {

// What a chunk's index says, which tells whether it is worth decoding.
struct ChunkSummary {
  ChunkChanges changes;
  trace::Touches touches;
};

class Timeline {
 public:
  // `on_progress` is called often during long work, and may end that by throwing.
  Timeline(trace::RipReader& store, ProcessNumber process, std::function<void()> on_progress);

  trace::RipReader& store() { return store_; }
  const Outline& outline() const { return outline_; }
  ProcessNumber process() const { return process_; }
  size_t chunk_count() const { return summaries_.size(); }
  TimeSpan whole() const { return {{}, {chunk_count() - 1, UINT32_MAX}}; }

  // Just before a step that the trace has.
  Time time_of(uint64_t step);

  // A few chunks are kept, and so is each that a caller still holds.
  std::shared_ptr<DecodedChunk> chunk(size_t number);
  bool is_decoded(size_t number) const;
  ChunkSummary& summary(size_t number);
  // The parts of `wanted` that the process's steps in a chunk touch so.
  std::vector<AddressRange> touched(size_t number, const RangeSet& wanted, trace::Touch touch,
                                    ProcessNumber process);
  uint64_t decoded_steps() const { return decoded_steps_; }
  void note_progress() const { on_progress_(); }

  // Calls visit(number) for the chunks of the span, until it gives a result.
  template <typename Visit>
  static auto scan_chunks(TimeSpan span, Direction direction, const Visit& visit) {
    const size_t count = span.first < span.end ? span.end.chunk - span.first.chunk + 1 : 0;
    decltype(visit(count)) found;
    for (size_t i = 0; i < count && !found; ++i)
      found = visit(direction == Direction::forward ? span.first.chunk + i : span.end.chunk - i);
    return found;
  }

  // Gives the index of one of the run's `items`, or nothing.
  using Match = std::function<std::optional<uint32_t>(const Run&, IndexSpan items)>;
  // Offers the runs that have any of the items to `match`, and gives its first result.
  static std::optional<uint32_t> scan_runs(const DecodedChunk& chunk, IndexSpan items,
                                           Direction direction, const Match& match);
  // The same over the runs of one thread, or else of any thread of the process.
  std::optional<Cursor> find(TimeSpan span, Direction direction, std::optional<ThreadNumber> thread,
                             const Match& match);
  // The nearest item of a run that is wanted.
  std::optional<Cursor> find_run(TimeSpan span, Direction direction,
                                 std::optional<ThreadNumber> thread,
                                 const std::function<bool(const Run&)>& is_wanted);

 private:
  trace::RipReader& store_;
  ProcessNumber process_;
  std::function<void()> on_progress_;
  Outline outline_;
  uint64_t decoded_steps_ = 0;
  std::vector<std::unique_ptr<ChunkSummary>> summaries_;
  std::vector<std::shared_ptr<DecodedChunk>> decoded_;  // the one that was used last comes last
};

}  // namespace ripwalk::analysis
