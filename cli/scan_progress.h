// While it lives, a terminal shows how many steps have been read from these traces' .rip files.
#pragma once

#include <mutex>
#include <vector>

#include "cli/progress_line.h"

namespace ripwalk::trace {
class RipReader;
}

namespace ripwalk::cli {

class ScanProgress {
 public:
  explicit ScanProgress(const std::vector<EventSource*>& traces);
  ~ScanProgress() { end(); }

  // Takes the line away for good, before anything else is printed.
  void end();

 private:
  std::vector<trace::RipReader*> stores_;
  ProgressLine line_{ProgressLine::Terminal::own, false};
  std::mutex mutex_;
  uint64_t steps_ = 0;
};

}  // namespace ripwalk::cli
