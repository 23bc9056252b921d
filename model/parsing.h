// Takes words and numbers off the front of a text. What doesn't match leaves the text as it is.
#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ripwalk {

inline bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline void skip_byte_order_mark(std::string_view& text) { take_prefix(text, "\xef\xbb\xbf"); }

// False if there is no digit, or if the number doesn't fit.
bool take_digits(std::string_view& text, std::unsigned_integral auto& number, int base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc()) return false;
  text.remove_prefix(end - text.data());
  return true;
}

// "42" or "0x2a".
inline std::optional<uint64_t> take_number(std::string_view& text) {
  std::string_view rest = text;
  const bool is_hex = take_prefix(rest, "0x") || take_prefix(rest, "0X");
  uint64_t number = 0;
  if (!take_digits(rest, number, is_hex ? 16 : 10)) return std::nullopt;
  text = rest;
  return number;
}

}  // namespace ripwalk
