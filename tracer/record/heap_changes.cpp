#include "tracer/record/heap_changes.h"

#include <algorithm>
#include <cstring>

namespace ripwalk::tracer {

void HeapChanges::store_result(std::span<const uint8_t> bytes) {
  uint64_t value = 0;
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  call_->see_write(call_->result_slot, value);
}

// A block that comes and goes within one stretch is left out.
void HeapChanges::end_call(const Registers* returned) {
  if (call_ && returned) {
    const auto [freed, allocated] = call_->effect(*returned);
    if (freed.value && allocated_.erase(freed) == 0) freed_.push_back(freed);
    if (allocated.start.value) allocated_[allocated.start] = allocated.end;
  }
  call_.reset();
}

void HeapChanges::take(Folded& stretch) {
  stretch.freed.swap(freed_);
  freed_.clear();
  stretch.allocated.clear();
  for (const auto& [start, end] : allocated_) stretch.allocated.push_back({start, end});
  allocated_.clear();
  stretch.unfinished_allocator.reset();
  if (call_ && stretch.ending == Folded::Ending::cut)
    stretch.unfinished_allocator = call_->old_block;
}

}  // namespace ripwalk::tracer
