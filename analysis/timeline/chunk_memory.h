// What one decoded chunk tells of memory. A page is looked into when it is first asked for.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "analysis/chunks/chunk_changes.h"
#include "analysis/timeline/page_history.h"
#include "analysis/timeline/run.h"

namespace ripwalk::analysis {

class ChunkMemory {
 public:
  // The machine is as the chunk finds it.
  void start(const Machine& machine);
  // Gives the machine a run, whose data must outlive this.
  void follow(const Run& run, Machine& machine);

  // Valid until the next call. `runs` are all that it has followed.
  const PageHistory& history(std::span<const Run> runs, ProcessNumber process, Address address);
  // Settles the open bytes that the chunk's checkpoint has, which are those of stacks.
  void settle_at_start(ProcessNumber process, Address start, std::span<Byte> bytes) const;

 private:
  void follow(const Event& event, uint32_t index, Machine& machine);
  void note_contents(const Event& event, const Run& run);
  void add_to(PageHistory& history, MemoryEffect effect, bool on_stack) const;

  std::vector<MemoryEffect> effects_;  // other than the accesses of steps
  std::map<ProcessNumber, KnownMemory> at_start_;
  // Code that the trace doesn't show can change these at any time.
  std::map<ProcessNumber, RangeSet> shared_;
  bool knows_only_stacks_ = false;
  std::map<std::pair<ProcessNumber, Address>, PageHistory> histories_;
  size_t entries_ = 0;  // of those
};

}  // namespace ripwalk::analysis
