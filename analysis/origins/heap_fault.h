// Finds the step of a chain that used a heap block wrongly.
#pragma once

#include "analysis/origins/fault.h"
#include "analysis/origins/search.h"

namespace ripwalk::analysis {

// By the address alone. That misses a stale or stray pointer into another block that is in use.
std::optional<Fault> fault_by_address(const Link& link, const Reach& reach, HeapHistory& heap);

// It also follows the pointers of the newest links back to their blocks, through at most so many
// earlier chunks. A write comes before a read.
std::optional<Fault> find_heap_fault(AskedTrace& trace, const Chain& chain,
                                     const PointeeTable& types, size_t most_chunks);

// A read of bytes that an earlier user of the memory has left in a new block.
std::optional<Fault> find_uninitialised_read(AskedTrace& trace, const Chain& chain,
                                             size_t most_chunks);

// The annotated chain of the registers that an address was made from.
Chain pointer_chain(AskedTrace& trace, const Link& link, const Reach& reach, size_t most_chunks);

// That of the first pointer among the links that holds the block's address.
const Type* type_of(const HeapBlock& block, const Chain& chain, const PointeeTable& types);

}  // namespace ripwalk::analysis
