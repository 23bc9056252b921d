// What the allocator calls inside a folded stretch leave of the heap.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/allocator.h"
#include "model/event.h"

namespace ripwalk::tracer {

class HeapChanges {
 public:
  void begin_call(const AllocatorCall& call) { call_ = call; }
  void see_write(Address address, std::span<const uint8_t> bytes) {
    if (call_ && address == call_->result_slot) [[unlikely]]
      store_result(bytes);
  }
  // `returned` is null if an exception or a longjmp left it.
  void end_call(const Registers* returned);

  // Those since the last time. The stretch has its ending already.
  void take(Folded& stretch);

 private:
  void store_result(std::span<const uint8_t> bytes);

  std::optional<AllocatorCall> call_;
  std::vector<Address> freed_;
  std::map<Address, Address> allocated_;  // their ends
};

}  // namespace ripwalk::tracer
