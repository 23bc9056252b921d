// Takes apart DWARF's byte streams, and the few fixed instruction sequences that linkers, prologues
// and start-up code use.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <span>

namespace ripwalk::symbols {

// A cursor that moves past whatever it matches.
class ByteCursor {
 public:
  using Pattern = std::initializer_list<uint8_t>;

  explicit ByteCursor(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  size_t position() const { return position_; }
  std::span<const uint8_t> rest() const { return bytes_.subspan(position_); }

  bool take(Pattern pattern) {
    if (left() < pattern.size() || !std::equal(pattern.begin(), pattern.end(), rest().begin()))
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

  template <typename Number>
  std::optional<int64_t> take_number() {
    return take_with<Number>({});
  }

  std::optional<std::span<const uint8_t>> take_bytes(uint64_t count) {
    if (count > left()) return std::nullopt;
    position_ += count;
    return bytes_.subspan(position_ - count, count);
  }

  std::optional<uint64_t> take_leb128() {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && left() != 0; shift += 7) {
      const uint8_t byte = bytes_[position_++];
      number |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return number;
    }
    return std::nullopt;
  }

  std::optional<int64_t> take_signed_leb128() {
    const size_t start = position_;
    const auto number = take_leb128();
    if (!number) return std::nullopt;
    const size_t unused_bits = 64 - std::min<size_t>(7 * (position_ - start), 64);
    return static_cast<int64_t>(*number << unused_bits) >> unused_bits;
  }

  // A length in LEB128, and that many bytes.
  std::optional<std::span<const uint8_t>> take_block() {
    const auto size = take_leb128();
    return size ? take_bytes(*size) : std::nullopt;
  }

  bool take_endbr() { return take({0xf3, 0x0f, 0x1e, 0xfa}) || take({0xf3, 0x0f, 0x1e, 0xfb}); }
  bool take_rex_w() { return take({0x48}); }

 private:
  size_t left() const { return bytes_.size() - position_; }

  std::span<const uint8_t> bytes_;
  size_t position_ = 0;
};

}  // namespace ripwalk::symbols
