// Whether the flags meet a condition. The tracer and the store ask this at every branch.
#pragma once

#include <array>
#include <cstdint>

#include "x86/instruction.h"

namespace ripwalk::x86 {

constexpr uint32_t testable_flags =
    flag::carry | flag::parity | flag::zero | flag::sign | flag::overflow;

// A different number below 32 for each combination of those five.
constexpr uint32_t tested_flags(uint64_t rflags) {
  return (static_cast<uint32_t>(rflags) & testable_flags) * 0x0902'0000U >> 27;
}

// For each condition, a bit for each value of tested_flags().
inline constexpr std::array<uint32_t, 16> condition_tables = [] {
  std::array<uint32_t, 16> tables{};
  for (uint32_t flags = 0; flags <= testable_flags; ++flags) {
    const auto any = [&](uint64_t mask) { return (flags & mask) != 0; };
    const bool less = any(flag::sign) != any(flag::overflow);
    const std::array tests = {any(flag::overflow),
                              any(flag::carry),
                              any(flag::zero),
                              any(flag::carry | flag::zero),
                              any(flag::sign),
                              any(flag::parity),
                              less,
                              less || any(flag::zero)};
    // Each odd condition is the opposite of the one before it.
    for (size_t code = 0; code < tables.size(); ++code)
      tables[code] |= uint32_t{tests[code / 2] != (code % 2 == 1)} << tested_flags(flags);
  }
  return tables;
}();

// Two combinations with one number would meet a condition and its opposite.
static_assert((condition_tables[0] ^ condition_tables[1]) == UINT32_MAX);

// For the conditions that test nothing but flags.
constexpr bool holds(Condition condition, uint64_t rflags) {
  return condition_tables[static_cast<size_t>(condition) % condition_tables.size()] >>
             tested_flags(rflags) &
         1;
}

}  // namespace ripwalk::x86
