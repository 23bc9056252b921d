#include "output/text/numbers.h"

#include <bit>
#include <charconv>
#include <cmath>

#include "analysis/machine/variable_part.h"
#include "analysis/words.h"
#include "output/text/name_width.h"
#include "output/text/names.h"
#include "trace/json/hex.h"
#include "x86/bits.h"
#include "x86/flags.h"

namespace ripwalk::output {
namespace {

using Bytes = std::span<const uint8_t>;
using analysis::AddressKind;
using analysis::is_any;

constexpr uint64_t lowest_address = 0x10000;

template <typename... Arguments>
void append_chars(std::string& out, Arguments... arguments) {
  std::array<char, 48> text;
  const char* const end = std::to_chars(text.begin(), text.end(), arguments...).ptr;
  out.append(text.data(), end - text.data());
}

// Finding the shortest digits is slow, and a result soon shows again as an operand.
void append_double(std::string& out, uint64_t bits) {
  struct Recent {
    uint64_t bits;
    std::array<char, 24> text;  // "-1.2345678901234567e-308"
    uint8_t size;
  };
  constexpr int slot_bits = 10;
  thread_local std::array<Recent, 1 << slot_bits> recents{};
  Recent& recent = recents[bits * 0x9e3779b97f4a7c15 >> (64 - slot_bits)];
  if (recent.bits != bits || recent.size == 0) {
    recent.bits = bits;
    recent.size =
        std::to_chars(recent.text.begin(), recent.text.end(), std::bit_cast<double>(bits)).ptr -
        recent.text.data();
  }
  out.append(recent.text.data(), recent.size);
}

bool is_on_stack(Address address, const analysis::ThreadState& thread) {
  return thread.calls.home().contains(address) || thread.calls.signal_stack().contains(address);
}

}  // namespace

Radix radix_of(std::string_view mnemonic) {
  if (is_any(mnemonic, {"add", "adc", "sub", "sbb", "inc", "dec", "neg", "imul", "idiv", "lea",
                        "sar", "movsx", "movsxd", "cdqe", "cvttsd2si", "cvttss2si"}))
    return Radix::arithmetic;
  const bool is_bitwise =
      is_any(mnemonic, {"and", "or", "xor", "not", "test", "rol", "ror", "bswap"}) ||
      mnemonic.starts_with('k') || mnemonic.ends_with("movmskb");
  return is_bitwise ? Radix::bits : Radix::by_size;
}

std::string_view name_of(AddressKind kind) {
  constexpr std::array<std::string_view, 6> names = {"",     "code",  "static data",
                                                     "heap", "stack", "mapped memory"};
  return names[static_cast<size_t>(kind)];
}

bool looks_like_address(uint64_t value, uint32_t size, NamingContext viewpoint) {
  const analysis::ThreadState* const thread = viewpoint.thread;
  if (!thread || value < lowest_address || size < 4) return false;
  return is_on_stack({value}, *thread) || thread->process->module_at({value}) ||
         thread->process->kind_of({value}) != AddressKind::unknown;
}

bool looks_like_float(Bytes bytes) {
  const auto is_everyday = [](auto value) {
    return value == 0 || (std::abs(value) > 1e-9 && std::abs(value) < 1e12);
  };
  if (bytes.size() == x87_size) return is_everyday(x87_number_in(bytes));
  const uint64_t bits = number_in(bytes);
  return is_everyday(bytes.size() == 8 ? std::bit_cast<double>(bits)
                                       : std::bit_cast<float>(static_cast<uint32_t>(bits)));
}

void append_decimal(std::string& out, int64_t value) { append_chars(out, value); }

void append_hex(std::string& out, uint64_t value) {
  std::array<char, 18> text = {'0', 'x'};
  out.append(text.data(), trace::PortableHex::number(&text[2], value) - text.data());
}

void append_flags(std::string& out, uint64_t rflags, uint64_t which) {
  std::array<char, 5 * x86::named_flags.size()> text;
  char* end = text.data();
  for (const auto& [bit, name] : x86::named_flags)
    if (which & bit)
      for (const char c : {name[0], name[1], '=', rflags & bit ? '1' : '0', ' '}) *end++ = c;
  if (end != text.data()) out.append(text.data(), end - text.data() - 1);
}

std::string bytes_text(std::span<const uint8_t> bytes, size_t most) {
  std::string text;
  for (const uint8_t byte : bytes.first(std::min(bytes.size(), most)))
    text += {trace::PortableHex::digits[byte >> 4], trace::PortableHex::digits[byte & 0xf], ' '};
  if (!text.empty()) text.pop_back();
  return bytes.size() > most ? text + "…" : text;
}

void append_low_digits(std::string& out, Address address) {
  char text[] = "…0000";
  for (int i = 0; i < 4; ++i)
    text[sizeof text - 2 - i] = trace::PortableHex::digits[address.value >> 4 * i & 0xf];
  out.append(text, sizeof text - 1);
}

void append_stack_address(std::string& out, Address address, const analysis::ThreadState& thread) {
  constexpr uint64_t reach = 0x8000;  // of four digits, either way
  if (address - thread.registers.values.rsp() + reach < 2 * reach)
    append_low_digits(out, address);
  else
    append_hex(out, address.value);
}

void append_address(std::string& out, Address address, NamingContext viewpoint) {
  const analysis::ThreadState* const thread = viewpoint.thread;
  if (!thread || address.value < lowest_address) return append_hex(out, address.value);
  if (is_on_stack(address, *thread)) {
    append_stack_address(out, address, *thread);
    if (!viewpoint.site) return;
    if (const auto local = analysis::variable_at(address, 0, *thread, viewpoint.site)) {
      append_brief_variable(out.append(" (&"), local.name, name_width);
      out += ')';
    }
    return;
  }
  const analysis::ProcessState& process = *thread->process;
  if (!process.modules.empty() && !process.module_at(address))
    return append_hex(out, address.value);
  if (const auto global = analysis::variable_at(address, 0, *thread, nullptr))
    append_brief_variable(out.append("&"), global.name, name_width);
  else if (process.function_at(address))
    out += brief_loc(process.frame_at(address).loc, name_width);
  else if (const std::string_view label = process.image->label_at(address); !label.empty())
    out.append(process.kind_of(address) == AddressKind::code ? "" : "&")
        .append(brief_loc(label, name_width));
  else
    append_hex(out, address.value);
}

void append_number(std::string& out, uint64_t value, uint32_t size, Radix radix,
                   NamingContext viewpoint) {
  constexpr int64_t million = 1'000'000;
  if (radix == Radix::address) return append_address(out, {value}, viewpoint);
  if (size == 1 && radix != Radix::arithmetic) return append_chars(out, value);
  const bool is_narrow_sum = radix == Radix::arithmetic && viewpoint.thread &&
                             size < word_size(viewpoint.thread->process->architecture);
  if (!is_narrow_sum && looks_like_address(value, size, viewpoint))
    return append_address(out, {value}, viewpoint);
  const int64_t number = x86::sign_extend(value, size);
  switch (radix) {
    case Radix::by_size:
      if (number >= -million && number <= million) return append_decimal(out, number);
      break;
    case Radix::arithmetic:
      if (number == static_cast<int32_t>(number)) return append_decimal(out, number);
      break;
    case Radix::unsigned_number:
      if (value <= UINT32_MAX) return append_chars(out, value);
      break;
    default:
      if (value <= UINT8_MAX) return append_chars(out, value);
  }
  append_hex(out, value);
  // Unoptimised code carries doubles in general registers. A round one is easy to tell.
  const Datum datum{value};
  if (radix == Radix::by_size && size == 8 && x86::truncate(value, 4) == 0 &&
      looks_like_float(datum.bytes(8))) {
    append_floating(out.append(" ("), datum.bytes(8));
    out += ')';
  }
}

void append_floating(std::string& out, Bytes bytes) {
  const uint64_t bits = number_in(bytes);
  if (bytes.size() == 4)
    return append_chars(out, std::bit_cast<float>(static_cast<uint32_t>(bits)));
  if (bytes.size() == 8) return append_double(out, bits);
  if (bytes.size() < x87_size) return append_hex(out, bits);
  const long double value = x87_number_in(bytes);
  // Most came from a double, whose shortest form is the one that was meant.
  if (static_cast<double>(value) == value || std::isnan(value))
    append_chars(out, static_cast<double>(value));
  else
    append_chars(out, value);
}

}  // namespace ripwalk::output
