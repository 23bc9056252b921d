#include "analysis/moment/snapshot.h"

#include "analysis/chunks/shortcut.h"
#include "analysis/chunks/temporary_store.h"
#include "analysis/moment/source_line.h"
#include "analysis/moment/unfinished_folds.h"

namespace ripwalk::analysis {

AskedTrace::AskedTrace(EventSource& source, const Moment& moment)
    : copy_(store_of(source) ? nullptr : store_up_to(source, moment.step)),
      store_(copy_ ? *copy_ : *store_of(source)) {}

Snapshot::Snapshot(AskedTrace& trace, const Moment& moment, ReplayObserver* observer)
    : memory(trace.store(), position), heap(trace.heap()) {
  const Moment settled =
      moment.line.empty() ? moment : Moment{arrivals_at(moment, trace.store())[0], moment.thread};
  Shortcut way(trace.store(), machine, settled);
  position = replay(way, machine, settled, observer);
  memory.leave_unknown(forget_unfinished_folds(way, machine, position));
}

const Type* Snapshot::type_of(const HeapBlock& block) const {
  constexpr size_t most_frames = 16;
  for (const DrawnBlock& drawn : paint_heap(most_frames).blocks)
    if (drawn.block.is(block)) return drawn.type;
  return nullptr;
}

HeapPicture Snapshot::paint_heap(size_t most_frames, std::optional<size_t> most_blocks) const {
  constexpr uint64_t most_steps = 5'000'000;
  if (heap.is_empty()) return {};
  HeapLimits limits;
  if (most_blocks)
    limits.blocks = *most_blocks;
  else
    limits.is_spent = [this, before = memory.decoded_steps()] {
      return memory.decoded_steps() - before > most_steps;
    };

  std::vector<Value> variables;
  for (const FrameView& frame : frames(most_frames))
    for (LocalValue& local : frame.locals())
      if (!local.is_system) variables.push_back(std::move(local.value));
  for (Value& global : own_globals(*thread().process)) variables.push_back(std::move(global));
  return analysis::paint_heap(variables, *thread().process, memory, blocks(), std::move(limits));
}

}  // namespace ripwalk::analysis
