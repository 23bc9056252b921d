#include "output/html/data/last_writers.h"

#include <algorithm>

namespace ripwalk::output::html {

void LastWriters::note(AddressRange range, StepIndex writer) {
  if (range.start >= range.end) return;
  const StepIndex beyond = std::prev(writers_.upper_bound(range.end))->second;
  const auto end = writers_.try_emplace(range.end, beyond).first;
  const auto start = writers_.insert_or_assign(end, range.start, writer);
  writers_.erase(std::next(start), end);
}

StepIndex LastWriters::of(AddressRange range) const {
  StepIndex latest = never;
  for (auto entry = std::prev(writers_.upper_bound(range.start));
       entry != writers_.end() && entry->first < range.end; ++entry)
    latest = std::max(latest, entry->second);
  return latest;
}

}  // namespace ripwalk::output::html
