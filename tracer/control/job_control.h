// Stops ripwalk once the program that it launched has stopped, as after Ctrl-Z. The shell watches
// ripwalk, and takes the terminal back only then.
#pragma once

#include <cstdint>

#include "tracer/control/thread_table.h"

namespace ripwalk::tracer {

class JobControl {
 public:
  // `is_busy` says whether any thread has had a turn since the last tick.
  void tick(ThreadTable& thread_table, pid_t program, bool is_busy);

 private:
  uint32_t busy_ticks_ = 0;  // since the program stopped
};

}  // namespace ripwalk::tracer
