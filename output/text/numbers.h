// Single numbers and addresses, as a reader wants them. All the text is safe, and has no colour.
#pragma once

#include <span>
#include <string>

#include "analysis/machine/number_in.h"
#include "analysis/machine/thread_state.h"

namespace ripwalk::output {

using analysis::as_text;
using analysis::number_in;
using analysis::x87_number_in;

// What gives addresses their names. Without a thread they stay numbers.
struct NamingContext {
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

// For the numbers that an instruction handles.
Radix radix_of(std::string_view mnemonic);

// "static data"; empty for unknown.
std::string_view name_of(analysis::AddressKind kind);
// "…ed10" on the stack, "&counter", "main+14", else in full.
void append_address(std::string& out, Address address, NamingContext viewpoint);
void append_number(std::string& out, uint64_t value, uint32_t size, Radix radix,
                   NamingContext viewpoint);
// A float, a double, or the ten bytes of an x87 register.
void append_floating(std::string& out, std::span<const uint8_t> bytes);

void append_decimal(std::string& out, int64_t value);
void append_hex(std::string& out, uint64_t value);
// "ZF=1 CF=0", for the flags in `which`.
void append_flags(std::string& out, uint64_t rflags, uint64_t which);
// "83 7d fc 0a", cut with … after `most` bytes.
std::string bytes_text(std::span<const uint8_t> bytes, size_t most = SIZE_MAX);
// "…ed10".
void append_low_digits(std::string& out, Address address);
// The same if it is near enough to rsp for those digits to tell; else in full.
void append_stack_address(std::string& out, Address address, const analysis::ThreadState& thread);

bool looks_like_address(uint64_t value, uint32_t size, NamingContext viewpoint);
// Four, eight or ten bytes that make a number of an everyday size.
bool looks_like_float(std::span<const uint8_t> bytes);

}  // namespace ripwalk::output
