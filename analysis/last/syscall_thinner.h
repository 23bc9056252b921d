// A folded call can make any number of system calls without a step. This keeps only the latest of
// those calls, and passes on all other events.
#pragma once

#include <vector>

#include "model/event_stream.h"

namespace ripwalk::analysis {

class SyscallThinner : public EventSink {
 public:
  // Between two steps it keeps at least `count` calls, if they fit in `most_bytes`.
  SyscallThinner(uint64_t count, uint64_t most_bytes, EventSink& out)
      : wanted_(count), most_bytes_(most_bytes), out_(out) {}

  void accept(const Event& event) override;
  void finish() override;

 private:
  void thin_out();
  void release();

  uint64_t wanted_;
  uint64_t most_bytes_;
  EventSink& out_;
  std::vector<Event> held_;  // from the first call since the last step
  uint64_t bytes_ = 0;
};

}  // namespace ripwalk::analysis
