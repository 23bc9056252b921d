// What each step of an ordinary instruction lists, and where a packed step has those values:
//
//   the registers written | the value read | the old value of what is written | its new value
//
// Each fills a whole number of words, and one of up to 8 bytes is zero-extended. The accesses are
// kept apart, the read first.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "model/packed_steps.h"
#include "model/step.h"

namespace ripwalk {

class StepBatch;

constexpr size_t words_for(size_t bytes) { return (bytes + 7) / 8; }

struct StepShape {
  static constexpr size_t max_word_registers = 4;
  static constexpr size_t max_words =
      max_word_registers + (register_count + 3) * words_for(max_vector_size);

  friend bool operator==(const StepShape&, const StepShape&) = default;

  // False if it has no room for another. They must come in the order of their enum.
  bool add_register(Register reg);
  // Works out the positions, once the rest is set.
  void lay_out();

  uint32_t access_count() const { return (read_size != 0) + (write_size != 0); }
  // Calls visit(register, size in bytes, position) for each register written.
  [[gnu::always_inline]] void for_each_register(const auto& visit) const {
    size_t at = 0;
    for (; at < word_count; ++at) visit(words[at], sizeof(uint64_t), at);
    for (uint64_t rest = wide_registers; rest; rest &= rest - 1) {
      const Register reg = Register::st0 + std::countr_zero(rest);
      const uint32_t bytes = register_size(reg, vector_size);
      visit(reg, bytes, at);
      at += words_for(bytes);
    }
  }

  // False if the step has another shape, or a detail. It leaves out the depth and `taken`.
  bool pack(const Step& step, uint64_t* values, PackedAccess* accesses) const;
  Step& unpack(const Site& site, const uint64_t* values, const PackedAccess* accesses,
               StepBatch& into) const;

  std::array<Register, max_word_registers> words{};  // the registers that fit in a word
  uint8_t word_count = 0;
  uint8_t read_size = 0;  // in bytes, up to max_vector_size; 0 if there is no such access
  uint8_t write_size = 0;
  bool is_update = false;       // it writes what it has read, so the old value isn't repeated
  uint64_t wide_registers = 0;  // a bit for each, from st0 on
  uint8_t vector_size = 16;

  uint8_t register_total = 0;
  // In words.
  uint16_t read_at = 0;
  uint16_t old_at = 0;
  uint16_t written_at = 0;
  uint16_t size = 0;
};

// It borrows a wide value from the words.
inline Datum datum_at(const uint64_t* words, size_t size) {
  return size <= sizeof *words ? Datum{.word = *words}
                               : Datum{.data = reinterpret_cast<const uint8_t*>(words)};
}

}  // namespace ripwalk
