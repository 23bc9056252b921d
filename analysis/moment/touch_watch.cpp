#include "analysis/moment/touch_watch.h"

#include <fmt/format.h>

#include "model/error.h"

namespace ripwalk::analysis {

void TouchWatch::note(AddressRange range) {
  std::erase_if(untouched_, [&](AddressRange asked) { return asked.overlaps(range); });
  latest_ = range.start;
}

void TouchWatch::on_event(const Event& event) {
  const auto note_all = [&](const std::vector<MemoryBlock>& blocks) {
    for (const MemoryBlock& block : blocks) note(range_at(block.address, block.bytes.size()));
  };
  if (const auto* state = std::get_if<State>(&event)) note_all(state->stack);
  if (const auto* syscall = std::get_if<Syscall>(&event)) {
    note_all(syscall->reads);
    note_all(syscall->writes);
  }
  if (const auto* image = std::get_if<MemoryImage>(&event)) note(image->range);
  if (const auto* folded = std::get_if<Folded>(&event))
    for (const AddressRange range : folded->writes) note(range);
}

void TouchWatch::on_step(const ThreadState& /*thread*/, const Step& step, uint64_t /*number*/) {
  if (untouched_.empty()) return;
  for (const Access& access : step.accesses()) note(access.range());
}

void TouchWatch::require_touched(const Position& position) const {
  if (untouched_.empty()) return;
  throw Error(
      fmt::format("nothing touches {:#x} before step {}; give an address that the trace has read "
                  "or written by then{}",
                  untouched_.front().start.value, position.step,
                  latest_ ? fmt::format(", such as {:#x}", latest_->value) : ""));
}

}  // namespace ripwalk::analysis
