// Copies of events, with all that their steps point to, sites aside. Reuse allocates little.
#pragma once

#include <deque>
#include <variant>
#include <vector>

#include "model/arena.h"
#include "model/event_stream.h"
#include "model/step_batch.h"

namespace ripwalk::trace {

// The bytes that a copy takes, without any steps.
uint64_t footprint_of(const Event& event);

class HeldEvents {
 public:
  // An Event takes kilobytes, whichever kind it is.
  using Held = std::variant<PackedSteps, Steps, const Event*>;

  // The result is valid until the next call.
  const Held& keep(const Event& event);
  // Of a step's values it keeps only those that calls are followed by. The others become zeros or
  // are left out.
  void keep_control_flow(const Event& event);
  void clear();

  std::span<const Held> all() const { return held_; }
  void give_to(EventSink& sink) const;
  // In packed steps, or what takes as much room.
  size_t weight() const { return weight_; }

 private:
  Steps copy(Steps given);
  PackedSteps copy(PackedSteps given);

  std::vector<Held> held_;
  size_t weight_ = 0;
  std::deque<Event> others_;
  std::deque<StepBatch> swapped_;  // the first `used_` of them
  size_t used_ = 0;
  StepBatch copied_;
  Arena<Step> steps_;  // those of `copied_` move as it grows
  Arena<PackedBlock> blocks_;
  Arena<PackedAccess> accesses_;
  Arena<uint64_t> words_;
  std::vector<PackedBlock> scratch_;
};

}  // namespace ripwalk::trace
