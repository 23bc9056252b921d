// What a Machine tells those who follow the heap.
#pragma once

#include "analysis/machine/own_code.h"
#include "model/allocator.h"

namespace ripwalk::analysis {

// An allocator call that has yet to return.
struct OpenAllocation {
  AllocatorCall call;
  uint64_t open_calls = 0;  // with its own
  uint64_t step = 0;        // its first, or the next if it is folded
  CallPath path;
};

struct HeapChange {
  enum class Kind : uint8_t {
    call,
    unseen,  // the program ran untraced or is a new one, so no block is known any more
    fork,
  };

  Kind kind = Kind::call;
  ProcessNumber process{};
  ProcessNumber parent{};  // of a fork
  ThreadNumber thread{};
  uint64_t step = 0;  // the first that finds it made
  AllocatorEffect effect;
  CallPath path;
};

}  // namespace ripwalk::analysis
