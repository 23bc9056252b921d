// The bytes of its area that an xsave or xrstor touches, and the registers that they hold (Intel
// SDM volume 1, chapter 13).
#pragma once

#include "x86/data_flow.h"
#include "x86/locate.h"

namespace ripwalk::x86 {

// Components, by their bits in eax. These three have the same place on every CPU.
constexpr uint64_t x87_state = 1;
constexpr uint64_t sse_state = 2;
constexpr uint64_t avx_state = 4;
constexpr uint64_t fixed_state = x87_state | sse_state | avx_state;

// xsave, fxsave and their kin, and the instructions that restore what those save.
bool has_state_area(const Instruction& instruction);

// The registers of the fixed components that are `asked` for are copied to or from their places.
// All else keeps its `general` transfer, from every input.
Transfers state_area_transfers(const Instruction& instruction, const Transfers& general,
                               uint64_t asked);

// How much of its 512 bytes an fxsave or fxrstor uses.
uint32_t legacy_area_size(Architecture architecture);

void locate_state_area(const MemoryOperand& operand, const Registers& before,
                       const MemoryReader& memory, Footprint& into);

// Adds a range, as part of the last one if it follows on from that.
inline void append_range(std::vector<AddressRange>& ranges, Address start, uint64_t size) {
  if (!ranges.empty() && ranges.back().end == start)
    ranges.back().end = start + size;
  else if (size != 0)
    ranges.push_back({start, start + size});
}

}  // namespace ripwalk::x86
