// Why a condition held or didn't, in terms of the values that were compared.
#pragma once

#include <string>

#include "output/text/values.h"
#include "x86/instruction.h"

namespace ripwalk::output {

// What the flags last came from.
struct Comparison {
  enum class Kind : uint8_t {
    none,
    integers,  // cmp, sub, or a register tested against itself
    floats,
    bits,    // test: left & right
    result,  // other arithmetic: `left` is what came out
  };

  Kind kind = Kind::none;
  uint8_t size = 0;
  uint64_t left = 0;
  uint64_t right = 0;
  uint64_t rflags = 0;
};

// "12 > 10 (signed)". False, with nothing written, if the comparison doesn't tell.
bool append_reason(std::string& out, x86::Condition condition, const Comparison& comparison,
                   NamingContext viewpoint);

}  // namespace ripwalk::output
