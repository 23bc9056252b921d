// Hexadecimal digits, written and read without a check of the room left.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace ripwalk::trace {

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

constexpr uint8_t no_hex_digit = 0xff;

inline uint8_t hex_digit_value(char digit) {
  static constexpr auto values = [] {
    std::array<uint8_t, 256> table{};
    table.fill(no_hex_digit);
    for (uint8_t value = 0; value < 16; ++value)
      table[PortableHex::digits[value]] = table["0123456789ABCDEF"[value]] = value;
    return table;
  }();
  return values[static_cast<uint8_t>(digit)];
}

// Gives the end of the digits, or null unless there are 1 to 16 of them.
inline const char* read_hex_number(const char* text, uint64_t& into) {
  const char* at = text;
  uint64_t value = 0;
  for (uint8_t digit = 0; (digit = hex_digit_value(*at)) != no_hex_digit; ++at)
    value = value << 4 | digit;
  into = value;
  return at == text || at - text > 16 ? nullptr : at;
}

// False unless the text starts with enough digits.
inline bool read_hex_bytes(std::string_view digits, std::span<uint8_t> into) {
  if (digits.size() < 2 * into.size()) return false;
  auto text = digits.begin();
  uint8_t seen = 0;
  for (uint8_t& byte : into) {
    const uint8_t high = hex_digit_value(*text++);
    const uint8_t low = hex_digit_value(*text++);
    byte = high << 4 | low;
    seen |= high | low;
  }
  return seen != no_hex_digit;
}

constexpr bool fits_in(uint64_t value, size_t size) { return size >= 8 || value >> 8 * size == 0; }

}  // namespace ripwalk::trace
