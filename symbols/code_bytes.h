// Recognises the few fixed instruction sequences that linkers, prologues and start-up code use.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <span>

namespace ripwalk::symbols {

// A cursor that moves past whatever it matches.
class CodeBytes {
 public:
  using Pattern = std::initializer_list<uint8_t>;

  explicit CodeBytes(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  size_t position() const { return position_; }

  bool take(Pattern pattern) {
    if (left() < pattern.size() ||
        !std::equal(pattern.begin(), pattern.end(), bytes_.subspan(position_).begin()))
      return false;
    position_ += pattern.size();
    return true;
  }

  // An opcode and the number that follows it.
  template <typename Number>
  std::optional<int64_t> take_with(Pattern opcode) {
    if (left() < opcode.size() + sizeof(Number) || !take(opcode)) return std::nullopt;
    Number number;
    std::memcpy(&number, &bytes_[position_], sizeof number);
    position_ += sizeof number;
    return number;
  }

  bool take_endbr() { return take({0xf3, 0x0f, 0x1e, 0xfa}) || take({0xf3, 0x0f, 0x1e, 0xfb}); }
  bool take_rex_w() { return take({0x48}); }

 private:
  size_t left() const { return bytes_.size() - position_; }

  std::span<const uint8_t> bytes_;
  size_t position_ = 0;
};

}  // namespace ripwalk::symbols
