// What it takes to hand a block's record on as packed steps. The record has their layout already,
// so only the addresses and the branch are left to work out.
#pragma once

#include <vector>

#include "model/block_shape.h"
#include "tracer/code/known_site.h"

namespace ripwalk::tracer::burst {

struct Block;

struct PackingPlan {
  // Where the value is that a register has at some point of the block.
  struct Source {
    enum Array : uint8_t { zero, registers, record };
    Array array = zero;
    uint16_t index = 0;
  };
  struct Operand {
    uint64_t displacement;
    Source base;
    Source index;
    uint8_t scale;
    bool is_stack_operation;
    bool is_unusual;  // it has a segment, or its address wraps
    Source rsp;       // these two are as the instruction leaves them
    Source rbp;
    KnownSite* site;
    const x86::MemoryOperand* whole;
  };

  const BlockShape* shape = nullptr;
  // Of all its sites. A block that can't be packed has them all, and so is never uneventful.
  Traits traits = ~Traits{0};
  uint16_t general_writes = 0;
  uint16_t record_size = 0;
  bool has_target = false;      // in the last word of its record
  uint32_t taken_when = 0;      // as in x86::condition_tables
  std::array<Address, 2> next;  // if its branch isn't taken, and if it is
  std::vector<Operand> operands;
};

PackingPlan plan_packing(const Block& block, uint32_t vector_size, BlockShapes& shapes);

}  // namespace ripwalk::tracer::burst
