// The numbers and bytes of a packet, which are written in hexadecimal.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/error.h"
#include "model/parsing.h"
#include "trace/json/hex.h"

namespace ripwalk::replay {

inline std::string to_hex(std::span<const uint8_t> bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

inline std::string to_hex(std::string_view text) {
  return to_hex({reinterpret_cast<const uint8_t*>(text.data()), text.size()});
}

// Takes a packet apart from left to right. Each of these throws an Error if it is malformed.
class Fields {
 public:
  explicit Fields(std::string_view text) : rest_(text) {}

  bool empty() const { return rest_.empty(); }
  // Takes it if it comes next.
  bool take(std::string_view text) { return take_prefix(rest_, text); }
  Fields& skip(std::string_view text) {
    if (!take(text)) fail();
    return *this;
  }
  // It takes the separator too, if there is one.
  std::string_view until(char separator) {
    const std::string_view field = rest_.substr(0, rest_.find(separator));
    rest_.remove_prefix(std::min(field.size() + 1, rest_.size()));
    return field;
  }
  uint64_t number() {
    uint64_t value = 0;
    if (!take_digits(rest_, value, 16)) fail();
    return value;
  }
  std::vector<uint8_t> bytes(uint64_t count) {
    if (count > rest_.size() / 2) fail();
    std::vector<uint8_t> all(count);
    if (!trace::read_hex_bytes(rest_, all)) fail();
    rest_.remove_prefix(2 * count);
    return all;
  }
  std::string text() {
    const std::vector<uint8_t> all = bytes(rest_.size() / 2);
    end();
    return {all.begin(), all.end()};
  }
  void end() const {
    if (!empty()) fail();
  }
  [[noreturn]] static void fail() { throw Error("the debugger sent a malformed packet"); }

 private:
  std::string_view rest_;
};

}  // namespace ripwalk::replay
