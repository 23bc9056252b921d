// Finds the step of a chain that used a heap block wrongly.
#pragma once

#include "analysis/origins/search.h"

namespace ripwalk::analysis {

struct HeapFault {
  enum class Kind : uint8_t { freed, past_end, before_start, uninitialised, double_free, bad_free };

  Kind kind = Kind::freed;
  CallStep culprit;  // the step that did it
  CallStep caller;   // the program's own call, if that step is a library's
  ThreadNumber thread{};
  Reach reach;
  std::optional<HeapBlock> block;  // that the pointer was meant for
  const Type* type = nullptr;
  std::optional<HeapBlock> victim;  // that had the memory instead
  const Type* victim_type = nullptr;
  Chain pointer;  // how the pointer was made
};

// By the address alone. That misses a stale or stray pointer into another block that is in use.
std::optional<HeapFault> fault_by_address(const Link& link, const Reach& reach, HeapHistory& heap);

// It also follows the pointers of the newest links back to their blocks, through at most so many
// earlier chunks. A write comes before a read.
std::optional<HeapFault> find_heap_fault(AskedTrace& trace, const Chain& chain,
                                         const PointeeTable& types, size_t most_chunks);

// A read of bytes that an earlier user of the memory has left in a new block.
std::optional<HeapFault> find_uninitialised_read(AskedTrace& trace, const Chain& chain,
                                                 size_t most_chunks);

// The annotated chain of the registers that an address was made from.
Chain pointer_chain(AskedTrace& trace, const Link& link, const Reach& reach, size_t most_chunks);

// That of the first pointer among the links that holds the block's address.
const Type* type_of(const HeapBlock& block, const Chain& chain, const PointeeTable& types);

}  // namespace ripwalk::analysis
