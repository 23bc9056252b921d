// One thread as the predictor has it.
#pragma once

#include <array>
#include <cstdint>

#include "trace/rip/prediction/operation.h"

namespace ripwalk::trace {

using Vector = std::array<uint8_t, max_vector_size>;

struct Cpu {
  uint64_t& operator[](Register reg) { return words[slot_of(reg)]; }
  Vector& vector(Slot wide) { return vectors[wide - slot::first_wide]; }

  [[gnu::always_inline]] uint64_t sum_of(const AddressForm& form) const {
    return form.displacement + words[form.base] + words[form.index] * form.scale;
  }
  uint64_t address_of(const AddressForm& form) const {
    const uint64_t base = form.segment == slot::zero ? 0 : words[form.segment];
    return (sum_of(form) + base) << form.unused_bits >> form.unused_bits;
  }

  // Calls visit(bytes) for all of it but the padding.
  void for_each_part(const auto& visit) {
    const auto part = [&](auto& member) {
      visit(std::span(reinterpret_cast<uint8_t*>(&member), sizeof member));
    };
    part(rip);
    part(depth);
    part(words);
    part(vectors);
  }

  uint64_t rip = 0;
  uint32_t depth = 0;  // it may wrap
  std::array<uint64_t, slot::end> words{};
  alignas(64) std::array<Vector, slot::end - slot::first_wide> vectors{};
};

// Each make of CPU treats the flags that the manual leaves undefined in its own way. This guesses
// each flag by one of a few rules, and tries the next rule whenever the guess was wrong.
class FlagHabits {
 public:
  uint64_t guess(uint64_t old, uint64_t from_result, uint64_t from_source) const {
    return (from_result & rules_[0]) | (old & rules_[1]) | rules_[2] | (from_source & rules_[3]);
  }
  void correct(uint64_t wrong) {
    const auto before = rules_;
    for (size_t i = 0; i < rules_.size(); ++i)
      rules_[i] = (before[i] & ~wrong) | (before[(i + rules_.size() - 1) % rules_.size()] & wrong);
  }

 private:
  // The flags that follow the result, stay, are set, follow the source, and are cleared.
  std::array<uint16_t, 5> rules_ = {0xffff};
};

}  // namespace ripwalk::trace
