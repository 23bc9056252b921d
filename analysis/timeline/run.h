// Neighbouring items of a chunk: some steps of one thread, or one other event.
#pragma once

#include <optional>
#include <vector>

#include "analysis/timeline/time.h"
#include "trace/held_events.h"

namespace ripwalk::analysis {

struct Run {
  // Null unless it is an event of that kind.
  template <typename T>
  const T* event() const {
    const auto* const other = std::get_if<const Event*>(&held);
    return other ? std::get_if<T>(*other) : nullptr;
  }
  bool has_steps() const { return !std::holds_alternative<const Event*>(held); }

  // Where the thread is before an item.
  Address rip_at(uint32_t index) const;
  // The same for all of them.
  std::vector<Address> rips() const;
  // Does to the thread's registers what the items before `end` do.
  void update(RegisterSubset& registers, uint32_t end) const;

  IndexSpan items;
  uint64_t first_step = 0;  // for an event, that of the next step
  size_t outlined = 0;      // how many events of the Outline lie before it
  std::optional<ThreadNumber> thread;
  ProcessNumber process{};  // of that thread
  Address rip;              // of the thread before an event; 0 if that is unknown
  trace::HeldEvents::Held held = static_cast<const Event*>(nullptr);
};

}  // namespace ripwalk::analysis
