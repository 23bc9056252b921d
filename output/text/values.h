// Vectors, strings and typed values: by their type if it is known, else by what they look like.
// All the text is safe, and has no colour.
#pragma once

#include <span>
#include <string>

#include "output/text/numbers.h"

namespace ripwalk::output {

// What a vector's elements are.
struct Lanes {
  uint8_t size = 0;  // 0 if the bytes have to tell
  bool floating = false;
  bool may_be_doubles = false;  // settles it if the bytes could as well be floats
};

// `bytes` may stop short of the type's size; a long value is cut.
void append_typed(std::string& out, const Type& type, std::span<const uint8_t> bytes,
                  NamingContext viewpoint);
// A register or memory of any size: "5", "{1, 2, 3, 4}", "{0 ×32}", "\"hello\"".
void append_bytes(std::string& out, std::span<const uint8_t> bytes, Lanes lanes,
                  NamingContext viewpoint);
// Some bytes of a register of any kind, whose type is unknown.
void append_register(std::string& out, Register reg, std::span<const uint8_t> bytes, Radix radix,
                     Lanes lanes, NamingContext viewpoint);

// A float or double in an integer register, where its bits count too: "0x4000000000000000 (2.0)".
void append_floating_bits(std::string& out, std::span<const uint8_t> bytes);

inline std::string typed_text(const Type& type, std::span<const uint8_t> bytes,
                              NamingContext viewpoint = {}) {
  std::string text;
  append_typed(text, type, bytes, viewpoint);
  return text;
}

}  // namespace ripwalk::output
