// Which step last wrote each byte of a process's memory.
#pragma once

#include <algorithm>

#include "model/interval_map.h"
#include "output/html/data/track.h"

namespace ripwalk::output::html {

using LastWriters = IntervalMap<Interval<StepIndex>>;

inline StepIndex last_writer(const LastWriters& writers, AddressRange range) {
  StepIndex writer = never;
  for (const auto& written : writers.overlapping(range)) writer = std::max(writer, written.value);
  return writer;
}

}  // namespace ripwalk::output::html
