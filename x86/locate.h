// Which memory an instruction touches and which way it branches, given the registers.
#pragma once

#include <cstdint>
#include <vector>

#include "model/memory_reader.h"
#include "x86/instruction.h"

namespace ripwalk::x86 {

// `sum` is that of the operand's displacement, base and scaled index.
inline Address linear_address(const MemoryOperand& operand, uint64_t sum, const Registers& before) {
  sum &= operand.address_mask;
  return {operand.segment_base ? (sum + before[*operand.segment_base]) & operand.linear_mask : sum};
}

inline Address effective_address(const MemoryOperand& operand, const Registers& before) {
  uint64_t sum = operand.displacement;
  if (operand.base) sum += before[*operand.base];
  if (operand.index) sum += before[*operand.index] * operand.scale;
  return linear_address(operand, sum, before);
}

struct Footprint {
  std::vector<AddressRange> reads;
  std::vector<AddressRange> writes;
};

// Replaces `into` by all that the instruction touches if it runs to its end. Neighbouring elements
// of a masked operand are one range. A `rep` gives the ranges of rcx iterations, cut at the
// ends of the address space. `memory` is for xrstor, whose extent stands in memory. The rows
// of a Quirk::tile don't follow from the registers; see tiles.h.
void locate(const Instruction& instruction, const Registers& before, const MemoryReader& memory,
            Footprint& into);

// The same for the part of a Quirk::rep or Quirk::gather that ran between two sets of registers.
void locate_done(const Instruction& instruction, const Registers& before, const Registers& after,
                 Footprint& into);
uint64_t iterations_done(const Instruction& rep, const Registers& before, const Registers& after);

// For Flow::conditional. It is right also where the target is the next instruction.
bool is_taken(const Instruction& instruction, const Registers& before);

}  // namespace ripwalk::x86
