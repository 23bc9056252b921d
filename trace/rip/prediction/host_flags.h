// Arithmetic whose flags come from the CPU that runs ripwalk, which is several times quicker than
// working them out. Only flags that the manuals define are used, so every CPU gives the same.
#pragma once

#include <cstdint>

#include "model/registers.h"

namespace ripwalk::trace {

struct Outcome {
  uint64_t result;
  uint64_t flags;  // as in rflags
};

enum class CarryIn : uint8_t { no, yes };

// `lahf` puts the low byte of rflags in ah, and `seto al` adds OF.
constexpr uint64_t flags_in_ax(uint32_t ax) { return (ax >> 8 & 0xff) | (ax & 1) * flag::overflow; }

template <typename T>
[[gnu::always_inline]] inline Outcome host_test(T value) {
  uint32_t ax = 0;
  asm("test %1, %1; lahf" : "=a"(ax) : "r"(value) : "cc");
  return {value, ax >> 8 & (flag::zero | flag::sign | flag::parity)};
}

template <typename T, CarryIn carry>
[[gnu::always_inline]] inline Outcome host_add(T a, T b, uint64_t rflags) {
  uint32_t ax = 0;
  if constexpr (carry == CarryIn::yes)
    asm("bt $0, %3; adc %2, %0; lahf; seto %%al" : "+r"(a), "=a"(ax) : "r"(b), "r"(rflags) : "cc");
  else
    asm("add %2, %0; lahf; seto %%al" : "+r"(a), "=a"(ax) : "r"(b) : "cc");
  return {a, flags_in_ax(ax)};
}

template <typename T, CarryIn carry>
[[gnu::always_inline]] inline Outcome host_subtract(T a, T b, uint64_t rflags) {
  uint32_t ax = 0;
  if constexpr (carry == CarryIn::yes)
    asm("bt $0, %3; sbb %2, %0; lahf; seto %%al" : "+r"(a), "=a"(ax) : "r"(b), "r"(rflags) : "cc");
  else
    asm("sub %2, %0; lahf; seto %%al" : "+r"(a), "=a"(ax) : "r"(b) : "cc");
  return {a, flags_in_ax(ax)};
}

}  // namespace ripwalk::trace
