// The heap blocks that the program's variables have reached so far, each with a number and a type.
#pragma once

#include <deque>
#include <map>

#include "analysis/heap/live_heap.h"
#include "analysis/values/value.h"
#include "output/html/data/track.h"

namespace ripwalk::output::html {

using BlockNumber = uint32_t;

struct BlockArrow {
  friend bool operator==(const BlockArrow&, const BlockArrow&) = default;

  // An Arrow of page/data.js.
  void write(trace::JsonText& json) const;

  BlockNumber block = 0;
  uint64_t offset = 0;
};

struct ReachedBlock {
  analysis::HeapBlock block;
  ProcessNumber process{};
  const Type* type = nullptr;
  StepIndex owned_since = never;  // what was written to it earlier is left over
};

class HeapBlocks {
 public:
  explicit HeapBlocks(analysis::Machine& machine)
      : live(machine, [this](const analysis::HeapChange& change) { on(change); }) {}

  // Where a pointer of this type leads. Its block may get a better type from it.
  std::optional<BlockArrow> follow(const Type& pointer, Address target,
                                   const analysis::ProcessState& process);
  // The same for one in memory. Until it is written again it keeps its block, even if that is
  // freed and another takes its place.
  std::optional<BlockArrow> follow(const analysis::Value& pointer, StepIndex writer, Address target,
                                   const analysis::ProcessState& process);

  const ReachedBlock& operator[](BlockNumber number) const { return blocks_[number]; }

  // Those that are new, freed or of another type since the last call.
  std::vector<BlockNumber> take_changed() { return std::exchange(changed_, {}); }

  analysis::LiveHeaps live;

 private:
  using Key = std::pair<ProcessNumber, Address>;
  struct Stored {
    StepIndex writer = never;
    Address target;
    BlockArrow arrow;
  };

  void on(const analysis::HeapChange& change);
  BlockNumber add(ReachedBlock reached);

  std::deque<ReachedBlock> blocks_;
  std::map<Key, BlockNumber> latest_;  // by their start
  std::map<Key, Stored> pointers_;     // by their own address
  std::vector<BlockNumber> changed_;
};

}  // namespace ripwalk::output::html
