// Bytes in memory order, as a number or as text.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "model/registers.h"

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

inline long double x87_number_in(std::span<const uint8_t> bytes) {
  long double number = 0;
  std::memcpy(&number, bytes.data(), x87_size);
  return number;
}

inline std::string_view as_text(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace ripwalk::analysis
