// The places that a user can ask about, and how they are written.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/address.h"
#include "x86/operands.h"

namespace ripwalk::analysis {

// Some bytes of a register, some flags, or some memory.
struct Place {
  std::optional<Register> reg;
  uint64_t mask = 0;  // a bit for each byte of the register; for rflags, the flags' own bits
  AddressRange memory;
  std::string name;  // the register's or the variable's; empty for nameless memory

  bool is_flags() const { return reg == Register::rflags; }
};

uint64_t mask_of(const x86::RegisterPart& part);
// By the narrowest name that covers the mask.
Place register_place(Register reg, uint64_t mask);

// Takes "rax", "$eax", "%ah", "xmm0", "flags" and "zf", in either case.
std::optional<Place> parse_register(std::string_view text);
// Takes "0x404028" for `size` bytes and "0x404028+16" for 16. Nothing if the text doesn't begin
// with a digit; an Error if it does and is no such range.
std::optional<AddressRange> parse_range(std::string_view text, uint64_t size);
constexpr std::string_view register_examples =
    "rax to r15 or a part such as eax or al, xmm0 to xmm31, st0 to st7, k0 to k7, flags or one "
    "such as zf";

}  // namespace ripwalk::analysis
