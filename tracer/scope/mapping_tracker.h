// Follows a process's mappings: reports files as they come and go, finds the scope's places in
// them, and drops what was known about code that has changed.
#pragma once

#include "tracer/control/pending_call.h"
#include "tracer/process.h"
#include "tracer/record/emitter.h"

namespace ripwalk::tracer {

class MappingTracker {
 public:
  explicit MappingTracker(Emitter& emitter) : emitter_(emitter) {}

  void refresh(Process& process);
  void update_places(Process& process);
  // After a call with Role::mapping. It has no result if it failed.
  void follow(Process& process, const PendingCall& call, std::optional<uint64_t> result);
  // Gives the pages by which the heap has grown.
  AddressRange follow_break(Process& process, Address new_break);

 private:
  Emitter& emitter_;
};

}  // namespace ripwalk::tracer
