// The heap at any step of a .rip file. It reads the chunks' logs backwards, and none of their
// steps.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "analysis/heap/block.h"
#include "model/interval_map.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

class HeapHistory {
 public:
  explicit HeapHistory(trace::RipReader& store)
      : store_(store), summaries_(store.chunks().size()) {}

  bool is_empty() const {
    return std::ranges::all_of(store_.chunks(), [](const trace::ChunkHeader& chunk) {
      return chunk.sizes[trace::Section::heap] == 0;
    });
  }

  // The blocks of a process just before a step.
  class At final : public Blocks {
   public:
    At(HeapHistory& history, ProcessNumber process, uint64_t step)
        : history_(history), process_(process), step_(step) {}

    std::optional<HeapBlock> block_at(Address address) const override;
    // What has become of a block that was allocated by this step.
    std::optional<HeapBlock> block_from(Address start, uint64_t allocated_by) const;

   private:
    HeapHistory& history_;
    ProcessNumber process_;
    uint64_t step_;
  };

 private:
  // Of a log that has been read once.
  struct Summary {
    RangeSet changed;
    bool has_only_calls = true;
  };

  const std::vector<HeapChange>& log_of(size_t chunk);
  bool may_concern(size_t chunk, Address address);
  // Calls visit(change) for the calls up to the step, latest first, until it gives true. It may
  // leave out those that have nothing to do with the address.
  void scan_back(ProcessNumber process, uint64_t step, uint64_t first_step, Address address,
                 const auto& visit);

  trace::RipReader& store_;
  std::vector<std::optional<Summary>> summaries_;
  std::map<size_t, std::vector<HeapChange>> logs_;
  size_t kept_changes_ = 0;
};

}  // namespace ripwalk::analysis
