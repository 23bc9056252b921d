// The numbers and strings that the sections of a .rip file are made of.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "model/error.h"

namespace ripwalk::trace {

// What a reader throws at bytes that no writer makes. RipReader adds which steps are lost.
class Damage : public Error {
 public:
  using Error::Error;
};

// Puts small negative numbers among the small positive ones.
constexpr uint64_t zigzag(int64_t value) {
  return static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63);
}
constexpr int64_t from_zigzag(uint64_t value) {
  return static_cast<int64_t>(value >> 1 ^ -(value & 1));
}

class ByteWriter {
 public:
  // Seven bits a byte, the lowest first, as in LEB128.
  void number(uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
    bytes_ += static_cast<char>(value);
  }
  void signed_number(int64_t value) { number(zigzag(value)); }
  void raw(std::span<const uint8_t> bytes) {
    bytes_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  void raw(std::string_view bytes) { bytes_ += bytes; }
  void text(std::string_view text) {
    number(text.size());
    raw(text);
  }

  std::string_view bytes() const { return bytes_; }
  size_t size() const { return bytes_.size(); }
  void clear() { bytes_.clear(); }

 private:
  std::string bytes_;
};

// It throws Damage rather than read past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes = {}) : rest_(bytes) {}

  uint64_t number() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<uint8_t>(raw(1)[0]);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    throw Damage("a number is too long");
  }
  uint64_t number_below(uint64_t limit) {
    const uint64_t value = number();
    if (value >= limit) throw Damage("a number is out of range");
    return value;
  }
  // Of things that follow, and that take at least a byte each.
  size_t count() { return number_below(rest_.size() + 1); }
  int64_t signed_number() { return from_zigzag(number()); }
  std::string_view raw(size_t size) {
    if (size > rest_.size()) [[unlikely]]
      throw Damage("a section ends too soon");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  void raw(std::span<uint8_t> into) {
    raw(into.size()).copy(reinterpret_cast<char*>(into.data()), into.size());
  }
  std::string_view text() { return raw(number()); }

  bool empty() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

}  // namespace ripwalk::trace
