// Flags and the conditions on them, in words.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "x86/instruction.h"

namespace ripwalk::x86 {

struct NamedFlag {
  uint64_t bit;
  std::string_view name;
};
constexpr std::array<NamedFlag, 7> named_flags = {{{flag::zero, "ZF"},
                                                   {flag::sign, "SF"},
                                                   {flag::overflow, "OF"},
                                                   {flag::carry, "CF"},
                                                   {flag::parity, "PF"},
                                                   {flag::adjust, "AF"},
                                                   {flag::direction, "DF"}}};

// "ZF=1 CF=0", for the flags in `which`.
void append_flags(std::string& out, uint64_t rflags, uint64_t which);

// "the last comparison gave less, signed (SF≠OF)".
std::string_view meaning_of(Condition condition);

}  // namespace ripwalk::x86
