// Which threads there are at each item of a decoded chunk, and their registers.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "analysis/machine/machine.h"
#include "analysis/timeline/known_registers.h"
#include "analysis/timeline/run.h"

namespace ripwalk::analysis {

class ChunkThreads {
 public:
  // The machine is as the chunk finds it.
  void start(const Machine& machine) { take_census(0, machine); }
  // These two are called around the machine's taking of each run, which is number `position`.
  void prepare(const Run& run, size_t position, const Machine& machine);
  void follow(const Run& run, const Machine& machine);
  void finish(const Machine& machine);

  // Those that have started and not ended before the item.
  std::vector<ThreadNumber> live_at(uint32_t index, ProcessNumber process) const;
  // `runs` are all that it has followed.
  KnownRegisters registers_at(std::span<const Run> runs, uint32_t index, ThreadNumber thread) const;

 private:
  struct Snapshot {
    uint32_t index;
    bool is_live;  // otherwise it has only the rip at which the thread, or the chunk, ended
    RegisterSubset registers;
  };

  struct Track {
    const Snapshot* snapshot_at(uint32_t index) const;
    bool is_live() const { return !snapshots.empty() && snapshots.back().is_live; }

    ProcessNumber process{};
    std::vector<Snapshot> snapshots;
    std::vector<size_t> runs;  // their positions
    uint32_t work = 0;         // that replaying them takes since the last snapshot
    Address last_rip;
  };

  void take_snapshot(uint32_t index, const ThreadState& thread, bool is_live);
  void note_rips(const Machine& machine);
  void take_census(uint32_t index, const Machine& machine);

  std::map<ThreadNumber, Track> tracks_;
};

}  // namespace ripwalk::analysis
