// Finds the nearest breakpoint, watchpoint, signal or change of Stage. The index rules most chunks
// out.
#pragma once

#include <bitset>
#include <optional>
#include <vector>

#include "replay/motion/motion.h"
#include "replay/program/program.h"

namespace ripwalk::replay {

class TrapSearch {
 public:
  TrapSearch(Timeline& timeline, Program& program, const Motion& motion, const Traps& traps);

  // The stop is before the item that meets the trap. A change of Stage has the reason `libraries`,
  // and ends no single step. After an Interrupt it is where the search had got to.
  std::optional<Stop> find(TimeSpan span);

 private:
  bool may_stop_in(size_t chunk);
  bool runs_breakpoint(size_t chunk);
  std::vector<AddressRange> watched_in(size_t chunk, const Watchpoint& watchpoint);
  std::optional<Stop> find_in(DecodedChunk& chunk, IndexSpan items);
  std::optional<PageHistory::Hit> find_access(DecodedChunk& chunk, IndexSpan items,
                                              const Watchpoint& watchpoint);
  std::optional<Stop> find_access(DecodedChunk& chunk, IndexSpan items);
  std::optional<uint32_t> find_in(const Run& run, IndexSpan items);
  bool has_breakpoint(Address rip) const;
  bool breaks(const Run& run, uint32_t index, Address rip);
  bool starts_stage(const Run& run) const;

  Timeline& timeline_;
  Program& program_;
  const Motion& motion_;
  const Traps& traps_;
  bool is_forward_;
  std::bitset<page_size> offsets_;      // of the breakpoints in their pages
  std::vector<bool> is_site_harmless_;  // by number, as far as that has been found
  Time reached_;
  Stop::Reason reason_ = Stop::Reason::breakpoint;  // of what find_in() gave for a run
};

}  // namespace ripwalk::replay
