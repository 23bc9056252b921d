// Numbers narrower than a register.
#pragma once

#include <cstdint>

namespace ripwalk::x86 {

constexpr uint64_t low_bits(uint32_t count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

// Sizes are in bytes, from 1 to 8.
constexpr uint64_t truncate(uint64_t value, uint32_t size) { return value & low_bits(8 * size); }
constexpr int64_t sign_extend(uint64_t value, uint32_t size) {
  const uint32_t unused = 64 - 8 * size;
  return static_cast<int64_t>(value << unused) >> unused;
}

}  // namespace ripwalk::x86
