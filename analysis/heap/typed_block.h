// A heap block takes its type from the pointers that reach it, and that divides it into cells.
#pragma once

#include <deque>

#include "analysis/heap/block.h"
#include "analysis/machine/process_state.h"
#include "analysis/values/value.h"

namespace ripwalk::analysis {

// A pointer to the end of a block counts.
std::optional<HeapBlock> block_pointed_to(Address address, const ProcessState& process,
                                          const Blocks& blocks);

// How many of a type a block holds: 0 if it is too small, and 1 if the rest is something else.
uint64_t count_in(const HeapBlock& block, const Type& type);

// Whether a pointer to an `offered` at this offset tells more than the type that is `known`. Either
// may be null.
bool is_better_type(const HeapBlock& block, const Type* known, const Type* offered,
                    uint64_t offset);

struct CellLimits {
  Architecture architecture = Architecture::x86_64;
  size_t count = 0;
  Containers containers = Containers::split;
};

// The first leaves of the block. What no type covers comes word by word, since any may be a
// pointer. The cells may point to types that are added to `made_types`.
std::vector<Value> cells_of(const HeapBlock& block, const Type* type, CellLimits limits,
                            std::deque<Type>& made_types);

}  // namespace ripwalk::analysis
