#include "analysis/moment/touch_watch.h"

#include <fmt/format.h>

#include "analysis/chunks/chunk_index.h"
#include "analysis/machine/shown_memory.h"
#include "model/error.h"

namespace ripwalk::analysis {

void TouchWatch::note(AddressRange range) {
  std::erase_if(untouched_, [&](AddressRange asked) { return asked.overlaps(range); });
  latest_ = range.start;
}

void TouchWatch::on_event(const Event& event) {
  for_each_shown_range(event, [&](AddressRange range) { note(range); });
}

void TouchWatch::on_step(const ThreadState& /*thread*/, const Step& step, uint64_t /*number*/) {
  if (untouched_.empty()) return;
  for (const Access& access : step.accesses()) note(access.range());
}

void TouchWatch::require_touched(const Position& position, trace::RipReader& store) {
  const ChunkIndex index(store);
  for (size_t chunk = store.chunk_of(position.step); chunk-- > 0 && !untouched_.empty();) {
    const ChunkChanges changes = index.changes_of(chunk);
    RangeSet wanted;
    for (const AddressRange range : untouched_) wanted.add(range);
    for (const auto& [process, changed] : changes.memory)
      for (const AddressRange range :
           index.affected(chunk, changes, {process, wanted}, Effect::touch))
        note(range);
  }
  if (untouched_.empty()) return;
  throw Error(
      fmt::format("nothing touches {:#x} before step {}; give an address that the trace has read "
                  "or written by then{}",
                  untouched_.front().start.value, position.step,
                  latest_ ? fmt::format(", such as {:#x}", latest_->value) : ""));
}

}  // namespace ripwalk::analysis
