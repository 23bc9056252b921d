// The flags that programs work with, by name, the most telling first.
#pragma once

#include <array>
#include <string_view>

#include "model/registers.h"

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

}  // namespace ripwalk::x86
