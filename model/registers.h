// The registers that a trace follows, by their full names, and a thread's set of values.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "model/address.h"

namespace ripwalk {

// General registers come first, in encoding order. Those before st0 fit in one word.
// MMX registers are part of st0..st7, as in the CPU.
// clang-format off
enum class Register : uint8_t {
  rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15,
  rflags, fs_base, gs_base, es, cs, ss, ds, fs, gs, mxcsr, fctrl, fstat,
  k0, st0 = k0 + 8, vector0 = st0 + 8, end = vector0 + 32,
};
// clang-format on

constexpr size_t index_of(Register reg) { return static_cast<size_t>(reg); }
constexpr Register operator+(Register first, size_t n) { return Register(index_of(first) + n); }
constexpr bool is_general(Register reg) { return reg <= Register::r15; }
constexpr bool is_word(Register reg) { return reg < Register::st0; }
constexpr bool is_vector(Register reg) { return reg >= Register::vector0; }

constexpr size_t register_count = index_of(Register::end);
constexpr uint32_t x87_size = 10;
constexpr uint32_t max_vector_size = 64;

using RegisterSet = std::bitset<register_count>;

// `vector_size` is that of the CPU's widest vectors: 16 (xmm), 32 (ymm) or 64 (zmm).
constexpr uint32_t register_size(Register reg, uint32_t vector_size) {
  return is_word(reg) ? 8 : is_vector(reg) ? vector_size : x87_size;
}
std::string_view register_name(Register reg, uint32_t vector_size);
// Takes full names only; xmm3, ymm3 and zmm3 are one register.
std::optional<Register> find_register(std::string_view name);

// Bits of rflags.
namespace flag {
constexpr uint64_t carry = 1 << 0;
constexpr uint64_t parity = 1 << 2;
constexpr uint64_t adjust = 1 << 4;
constexpr uint64_t zero = 1 << 6;
constexpr uint64_t sign = 1 << 7;
constexpr uint64_t trap = 1 << 8;
constexpr uint64_t direction = 1 << 10;
constexpr uint64_t overflow = 1 << 11;
constexpr uint64_t resume = 1 << 16;
}  // namespace flag

// A value whose size is kept by its holder: a number for up to 8 bytes, else borrowed bytes.
union Datum {
  uint64_t word;
  const uint8_t* data;

  std::span<const uint8_t> bytes(size_t size) const {
    return {size <= 8 ? reinterpret_cast<const uint8_t*>(&word) : data, size};
  }
};

struct RegisterValue {
  Register reg;
  uint8_t size;
  Datum value;

  std::span<const uint8_t> bytes() const { return value.bytes(size); }
};

class Registers {
 public:
  Address rip;
  uint32_t vector_size = 16;

  // For registers that fit in a word.
  uint64_t& operator[](Register reg) { return words_[index_of(reg)]; }
  uint64_t operator[](Register reg) const { return words_[index_of(reg)]; }
  Address rsp() const { return {(*this)[Register::rsp]}; }

  std::span<uint8_t> bytes(Register reg) {
    return {is_word(reg) ? reinterpret_cast<uint8_t*>(&words_[index_of(reg)])
                         : wide_[index_of(reg) - word_count].data(),
            register_size(reg, vector_size)};
  }
  std::span<const uint8_t> bytes(Register reg) const {
    return const_cast<Registers*>(this)->bytes(reg);
  }

  // The result borrows a wide register's bytes from this object.
  RegisterValue get(Register reg) const {
    if (is_word(reg)) return {reg, 8, {.word = (*this)[reg]}};
    const auto wide = bytes(reg);
    return {reg, static_cast<uint8_t>(wide.size()), {.data = wide.data()}};
  }
  void set(const RegisterValue& value) {
    if (is_word(value.reg))
      (*this)[value.reg] = value.value.word;
    else
      set_wide(value);
  }

 private:
  static constexpr size_t word_count = index_of(Register::st0);

  void set_wide(const RegisterValue& value);

  std::array<uint64_t, word_count> words_{};
  std::array<std::array<uint8_t, max_vector_size>, register_count - word_count> wide_{};
};

// The values of some registers.
struct RegisterSubset {
  Registers values;
  RegisterSet present;
};

}  // namespace ripwalk
