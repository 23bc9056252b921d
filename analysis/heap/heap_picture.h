// The heap blocks that some variables reach, as people draw them: typed, with their fields and
// arrows.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/heap/typed_block.h"

namespace ripwalk::analysis {

// Where a pointer leads. It may be the end of the block.
struct Arrow {
  size_t block = 0;  // its index in the picture
  uint64_t offset = 0;
};

struct HeapCell {
  Value value;  // "next", "[3].x"; nameless in a block of no type
  std::optional<Arrow> arrow;
};

struct DrawnBlock {
  HeapBlock block;
  const Type* type = nullptr;           // null if only untyped pointers reach it
  uint64_t count = 0;                   // of that type
  std::vector<std::string> reached_by;  // those of the variables that point to it
  std::vector<HeapCell> cells;          // none if it has been freed
  uint64_t bytes_left_out = 0;          // after the cells
};

struct HeapPicture {
  std::vector<DrawnBlock> blocks;  // the nearest to the variables first
  bool is_cut = false;             // they reach more
  std::deque<Type> made_types;     // that cells point to
};

struct HeapLimits {
  size_t blocks = 32;
  size_t cells = 16;               // of a block
  std::function<bool()> is_spent;  // whether reading has taken long enough
};

// A block gets the type of the first pointer that reaches its start.
HeapPicture paint_heap(std::span<const Value> variables, const ProcessState& process,
                       const MemoryReader& memory, const Blocks& blocks, HeapLimits limits = {});

}  // namespace ripwalk::analysis
