// Lower-case hexadecimal digits, written without a check of the room left.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

namespace ripwalk::output {

// Each function gives the end of its digits.
struct PortableHex {
  // No leading zeros. It scribbles on 16 bytes however few the digits are.
  static char* number(char* out, uint64_t value) {
    const int zero_bits = std::countl_zero(value | 1) & ~3;
    value <<= zero_bits;
    eight_digits(out, value >> 32);
    eight_digits(out + 8, value & 0xffffffff);
    return out + 16 - zero_bits / 4;
  }

  static char* bytes(char* out, std::span<const uint8_t> bytes) {
    for (const uint8_t byte : bytes) {
      *out++ = digits[byte >> 4];
      *out++ = digits[byte & 0xf];
    }
    return out;
  }

  static constexpr const char* digits = "0123456789abcdef";

 private:
  // Spreads the nibbles over the bytes of a word, and turns all into digits at once.
  static void eight_digits(char* out, uint64_t nibbles) {
    constexpr uint64_t each_byte = 0x0101010101010101;
    nibbles = (nibbles | nibbles << 16) & 0x0000ffff0000ffff;
    nibbles = (nibbles | nibbles << 8) & 0x00ff00ff00ff00ff;
    nibbles = (nibbles | nibbles << 4) & 0xf * each_byte;
    const uint64_t is_letter = (nibbles + 6 * each_byte) >> 4 & each_byte;
    const uint64_t text =
        __builtin_bswap64(nibbles + '0' * each_byte + is_letter * ('a' - '0' - 10));
    std::memcpy(out, &text, sizeof text);
  }
};

}  // namespace ripwalk::output
