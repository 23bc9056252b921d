// The bytes of its area that an xsave or xrstor touches (Intel SDM volume 1, chapter 13).
#pragma once

#include "x86/locate.h"

namespace ripwalk::x86 {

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
