// A thread and its process at one moment of a trace.
#pragma once

#include <memory>

#include "analysis/heap/heap_history.h"
#include "analysis/heap/heap_picture.h"
#include "analysis/moment/moment_memory.h"
#include "analysis/moment/replay.h"
#include "analysis/values/frame_view.h"

namespace ripwalk::analysis {

// A trace as a .rip file, which any other is first copied into. Answers point to its sites.
class AskedTrace {
 public:
  // A copy may end soon after the moment.
  AskedTrace(EventSource& source, const Moment& moment);

  trace::RipReader& store() { return store_; }
  HeapHistory& heap() { return heap_; }

 private:
  std::unique_ptr<trace::RipReader> copy_;
  trace::RipReader& store_;
  HeapHistory heap_{store_};
};

struct Snapshot {
  // Throws an Error for a step, line or thread that the trace doesn't have.
  Snapshot(AskedTrace& trace, const Moment& moment, ReplayObserver* observer = nullptr);

  const ThreadState& thread() const { return *position.thread; }
  Moment moment() const { return {position.step, thread().number}; }
  HeapHistory::At blocks() const { return {heap, thread().process->number, position.step}; }
  // The block that an address is in or just past.
  std::optional<HeapBlock> block_near(Address address) const {
    return thread().process->may_be_heap(address) ? blocks().block_near(address) : std::nullopt;
  }
  // As the program's own variables reach it, or null.
  const Type* type_of(const HeapBlock& block) const;
  std::vector<FrameView> frames(size_t most) const {
    return FrameView::all_of(thread(), position.site(), memory, most);
  }
  // What the program's own variables reach. Unless it is told how many blocks to draw, it stops
  // once that has taken a few chunks.
  HeapPicture paint_heap(size_t most_frames, std::optional<size_t> most_blocks = {}) const;

  Machine machine;
  Position position;  // it points into `machine`
  MomentMemory memory;
  HeapHistory& heap;
};

}  // namespace ripwalk::analysis
