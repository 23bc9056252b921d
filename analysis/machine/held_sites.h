// The sites that a Machine points to, which must outlive any freeing of the others.
#pragma once

#include <unordered_set>

#include "analysis/machine/machine.h"

namespace ripwalk::analysis {

inline std::unordered_set<const Site*> sites_held_by(const Machine& machine) {
  std::unordered_set<const Site*> sites;
  for (const auto& [number, thread] : machine.threads()) {
    sites.insert({thread.last_site, thread.returned_to});
    for (const CallEntry& entry : thread.entries.all())
      sites.insert({entry.call.site, entry.tail_call.site});
    if (thread.allocation)
      for (const CallStep call : thread.allocation->path) sites.insert(call.site);
    for (const Site* call : thread.calls.held_sites()) sites.insert(call);
  }
  return sites;
}

}  // namespace ripwalk::analysis
