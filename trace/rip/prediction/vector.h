// The verbs that work on vectors. They are part of the format: changing one makes old files
// unreadable.
#pragma once

#include "trace/rip/prediction/cpu.h"

namespace ripwalk::trace {

// Bits of Operation::variant.
namespace variant {
constexpr uint8_t is_signed = 1;  // of integer lanes
constexpr uint8_t is_scalar = 1;  // of floats: the other lanes come from `first`
constexpr uint8_t is_high = 2;    // interleaves upper halves, shifts left, or tests for no bits
// Of Verb::fused, whose three operands are in the order of first * second + third.
constexpr uint8_t negates_product = 2;
constexpr uint8_t negates_third = 4;
}  // namespace variant

void run_vector_verb(Cpu& cpu, const Operation& op);

}  // namespace ripwalk::trace
