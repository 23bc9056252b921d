// Bytes in memory order, as a number.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

namespace ripwalk::analysis {

// The first 8 bytes at most.
inline uint64_t number_in(std::span<const uint8_t> bytes) {
  uint64_t number = 0;
  if (bytes.size() >= 8)
    std::memcpy(&number, bytes.data(), 8);
  else
    for (size_t i = bytes.size(); i-- > 0;) number = number << 8 | bytes[i];
  return number;
}

}  // namespace ripwalk::analysis
