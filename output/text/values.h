// Values as a reader wants them: by their type if it is known, else by what they look like.
// All the text is safe, and has no colour.
#pragma once

#include <span>
#include <string>

#include "analysis/machine/thread_state.h"

namespace ripwalk::output {

// What gives addresses their names. Without a thread they stay numbers.
struct Viewpoint {
  const analysis::ThreadState* thread = nullptr;
  const Site* site = nullptr;  // what it runs next, if locals are to be named
};

// How to show a number of no known type, unless it is an address.
enum class Radix : uint8_t {
  by_size,  // decimal up to a million either way
  arithmetic,
  unsigned_number,
  bits,
  address,
};

// What a vector's elements are.
struct Lanes {
  uint8_t size = 0;  // 0 if the bytes have to tell
  bool floating = false;
};

// "…ed10" on the stack, "&counter", "main+14", else in full.
void append_address(std::string& out, Address address, Viewpoint viewpoint);
void append_number(std::string& out, uint64_t value, uint32_t size, Radix radix,
                   Viewpoint viewpoint);
// `bytes` may stop short of the type's size; a long value is cut.
void append_typed(std::string& out, const Type& type, std::span<const uint8_t> bytes,
                  Viewpoint viewpoint);
// A float, a double, or the ten bytes of an x87 register.
void append_floating(std::string& out, std::span<const uint8_t> bytes);
// A register or memory of any size: "5", "{1, 2, 3, 4}", "{0 ×32}", "\"hello\"".
void append_bytes(std::string& out, std::span<const uint8_t> bytes, Lanes lanes,
                  Viewpoint viewpoint);

void append_decimal(std::string& out, int64_t value);
void append_hex(std::string& out, uint64_t value);
// "…ed10".
void append_low_digits(std::string& out, Address address);
// The same if it is near enough to rsp for those digits to tell; else in full.
void append_stack_address(std::string& out, Address address, const analysis::ThreadState& thread);
// The first 8 bytes at most.
uint64_t number_in(std::span<const uint8_t> bytes);

inline std::string typed_text(const Type& type, std::span<const uint8_t> bytes,
                              Viewpoint viewpoint = {}) {
  std::string text;
  append_typed(text, type, bytes, viewpoint);
  return text;
}

}  // namespace ripwalk::output
