#include "output/text/values.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "analysis/machine/variable_part.h"
#include "output/json/hex.h"
#include "output/text/names.h"
#include "output/text/terminal.h"
#include "x86/bits.h"

namespace ripwalk::output {
namespace {

using Bytes = std::span<const uint8_t>;
using analysis::AddressKind;

constexpr uint64_t lowest_address = 0x10000;
constexpr size_t name_width = 40;
// A value's elements stop coming once its text is this long.
constexpr size_t longest_value = 64;

template <typename... Arguments>
void append_chars(std::string& out, Arguments... arguments) {
  std::array<char, 48> text;
  const char* const end = std::to_chars(text.begin(), text.end(), arguments...).ptr;
  out.append(text.data(), end - text.data());
}

std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

bool is_on_stack(Address address, const analysis::ThreadState& thread) {
  return thread.calls.home().contains(address) || thread.calls.signal_stack().contains(address);
}

bool looks_like_address(uint64_t value, uint32_t size, Viewpoint viewpoint) {
  const analysis::ThreadState* const thread = viewpoint.thread;
  if (!thread || value < lowest_address || size < 4) return false;
  return is_on_stack({value}, *thread) || thread->process->kind_of({value}) != AddressKind::unknown;
}

// In a vector, whatever lies after a string's end comes along with it.
bool looks_like_text(Bytes bytes) {
  const std::string_view all = as_text(bytes);
  const std::string_view text = all.substr(0, all.find('\0'));
  const auto prints = [](char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\t'; };
  return text.size() >= 4 && std::ranges::all_of(text, prints) &&
         (text.size() >= 6 || all.find_first_not_of('\0', text.size()) == std::string_view::npos);
}

void append_text(std::string& out, Bytes bytes, bool goes_on) {
  constexpr size_t longest = 40;
  const std::string_view text = as_text(bytes).substr(0, as_text(bytes).find('\0'));
  out += quoted(text.substr(0, longest));
  if (text.size() > longest || (goes_on && text.size() == bytes.size())) out += "…";
}

bool look_like_floats(Bytes bytes, size_t size) {
  for (size_t at = 0; at + size <= bytes.size(); at += size) {
    const uint64_t bits = number_in(bytes.subspan(at, size));
    const double value = std::abs(size == 8 ? std::bit_cast<double>(bits)
                                            : std::bit_cast<float>(static_cast<uint32_t>(bits)));
    if (value != 0 && !(value > 1e-9 && value < 1e12)) return false;
  }
  return true;
}

Lanes guess_lanes(Bytes bytes, Viewpoint viewpoint) {
  if (std::ranges::count(bytes, bytes.front()) == std::ssize(bytes) || bytes.size() % 4 != 0)
    return {1};
  if (bytes.size() % 8 != 0) return {4};
  // The low half of a round double is zero, which a pair of floats seldom has.
  const bool may_be_floats = look_like_floats(bytes, 4);
  if (look_like_floats(bytes, 8) && (!may_be_floats || number_in(bytes.first(4)) == 0))
    return {8, true};
  if (may_be_floats) return {4, true};
  for (size_t at = 0; at < bytes.size(); at += 8)
    if (looks_like_address(number_in(bytes.subspan(at)), 8, viewpoint)) return {8};
  return {4};
}

// Writes "{a, b, …}" with append_one(i), until there is enough.
template <typename AppendOne>
void append_list(std::string& out, size_t count, size_t known, std::string_view separator,
                 const AppendOne& append_one) {
  const size_t start = out.size();
  out += '{';
  for (size_t i = 0; i < count; ++i) {
    if (i > 0) out += separator;
    if (i >= known || out.size() - start > longest_value) {
      out += "…";
      break;
    }
    append_one(i);
  }
  out += '}';
}

void append_lanes(std::string& out, Bytes bytes, Lanes lanes, Viewpoint viewpoint) {
  const size_t count = bytes.size() / lanes.size;
  const auto append_lane = [&](size_t i) {
    const Bytes lane = bytes.subspan(i * lanes.size, lanes.size);
    if (lanes.floating)
      append_floating(out, lane);
    else if (lanes.size > 1)
      append_number(out, number_in(lane), lanes.size, Radix::by_size, viewpoint);
    else
      out += {PortableHex::digits[lane[0] >> 4], PortableHex::digits[lane[0] & 0xf]};
  };
  if (count == 1) return append_lane(0);
  if (!std::ranges::equal(bytes.subspan(lanes.size), bytes.first(bytes.size() - lanes.size)))
    return append_list(out, count, count, lanes.size == 1 ? " " : ", ", append_lane);
  out += '{';
  append_lane(0);
  out += " ×";
  append_chars(out, count);
  out += '}';
}

void append_array(std::string& out, const Type& type, Bytes bytes, Viewpoint viewpoint) {
  const Type& element = type.fields.front().type;
  if (element.kind == TypeKind::character && element.size == 1 &&
      (looks_like_text(bytes) || (bytes[0] >= ' ' && bytes[0] <= '~')))
    return append_text(out, bytes, bytes.size() < type.size);
  const uint64_t size = std::max<uint64_t>(element.size, 1);
  append_list(out, type.size / size, bytes.size() / size, ", ", [&](size_t i) {
    append_typed(out, element, bytes.subspan(i * size, size), viewpoint);
  });
}

void append_structure(std::string& out, const Type& type, Bytes bytes, Viewpoint viewpoint) {
  append_list(out, type.fields.size(), type.fields.size(), ", ", [&](size_t i) {
    const Field& field = type.fields[i];
    append_safe(out, field.name);
    if (!field.name.empty()) out += '=';
    append_typed(out, field.type, bytes.subspan(std::min<size_t>(field.offset, bytes.size())),
                 viewpoint);
  });
}

void append_character(std::string& out, uint64_t value, uint32_t size) {
  append_decimal(out, x86::sign_extend(value, size));
  if ((value >= ' ' && value <= '~') || value == '\n' || value == '\t')
    out.append(" ").append(quoted(std::string(1, static_cast<char>(value)), '\''));
}

}  // namespace

uint64_t number_in(Bytes bytes) {
  uint64_t number = 0;
  if (bytes.size() >= 8)
    std::memcpy(&number, bytes.data(), 8);
  else
    for (size_t i = bytes.size(); i-- > 0;) number = number << 8 | bytes[i];
  return number;
}

void append_decimal(std::string& out, int64_t value) { append_chars(out, value); }

void append_hex(std::string& out, uint64_t value) {
  std::array<char, 18> text = {'0', 'x'};
  out.append(text.data(), PortableHex::number(&text[2], value) - text.data());
}

void append_low_digits(std::string& out, Address address) {
  char text[] = "…0000";
  for (int i = 0; i < 4; ++i)
    text[sizeof text - 2 - i] = PortableHex::digits[address.value >> 4 * i & 0xf];
  out.append(text, sizeof text - 1);
}

void append_stack_address(std::string& out, Address address, const analysis::ThreadState& thread) {
  constexpr uint64_t reach = 0x8000;  // of four digits, either way
  if (address - thread.registers.values.rsp() + reach < 2 * reach)
    append_low_digits(out, address);
  else
    append_hex(out, address.value);
}

void append_address(std::string& out, Address address, Viewpoint viewpoint) {
  const analysis::ThreadState* const thread = viewpoint.thread;
  if (!thread || address.value < lowest_address) return append_hex(out, address.value);
  if (is_on_stack(address, *thread)) {
    append_stack_address(out, address, *thread);
    if (!viewpoint.site) return;
    if (const auto local = analysis::variable_at(address, 0, *thread, viewpoint.site))
      out.append(" (&").append(brief_variable(local.name, name_width)).append(")");
    return;
  }
  const analysis::ProcessState& process = *thread->process;
  if (const auto global = analysis::variable_at(address, 0, *thread, nullptr))
    out.append("&").append(brief_variable(global.name, name_width));
  else if (process.function_at(address))
    out += brief_loc(process.frame_at(address).loc, name_width);
  else if (const std::string_view label = process.image->label_at(address); !label.empty())
    out.append(process.kind_of(address) == AddressKind::code ? "" : "&")
        .append(brief_loc(label, name_width));
  else
    append_hex(out, address.value);
}

void append_number(std::string& out, uint64_t value, uint32_t size, Radix radix,
                   Viewpoint viewpoint) {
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
      look_like_floats(datum.bytes(8), 8)) {
    append_floating(out.append(" ("), datum.bytes(8));
    out += ')';
  }
}

void append_floating(std::string& out, Bytes bytes) {
  const uint64_t bits = number_in(bytes);
  if (bytes.size() == 4)
    return append_chars(out, std::bit_cast<float>(static_cast<uint32_t>(bits)));
  if (bytes.size() == 8) return append_chars(out, std::bit_cast<double>(bits));
  if (bytes.size() < x87_size) return append_hex(out, bits);
  long double value = 0;
  std::memcpy(&value, bytes.data(), x87_size);
  // Most came from a double, whose shortest form is the one that was meant.
  if (static_cast<double>(value) == value || std::isnan(value))
    append_chars(out, static_cast<double>(value));
  else
    append_chars(out, value);
}

void append_bytes(std::string& out, Bytes bytes, Lanes lanes, Viewpoint viewpoint) {
  if (bytes.empty()) return out.push_back('?');
  if (lanes.size != 0 && bytes.size() % lanes.size != 0) lanes = {};
  if (!lanes.floating && lanes.size <= 1 && bytes.size() > 2 && looks_like_text(bytes)) {
    append_text(out, bytes, false);
    const size_t end = as_text(bytes).find('\0');
    if (as_text(bytes).find_first_not_of('\0', end) != std::string_view::npos) out += " and more";
    return;
  }
  if (lanes.size == 0 && bytes.size() == 8 && look_like_floats(bytes, 8))
    return append_floating(out, bytes);
  if (!lanes.floating && bytes.size() <= 8 && (lanes.size == 0 || lanes.size == bytes.size()))
    return append_number(out, number_in(bytes), bytes.size(), Radix::by_size, viewpoint);
  if (std::ranges::count(bytes, 0) == std::ssize(bytes)) return out.push_back('0');
  append_lanes(out, bytes, lanes.size ? lanes : guess_lanes(bytes, viewpoint), viewpoint);
}

void append_typed(std::string& out, const Type& type, Bytes bytes, Viewpoint viewpoint) {
  if (type.size != 0) bytes = bytes.first(std::min<size_t>(bytes.size(), type.size));
  if (bytes.empty()) return out.push_back('?');
  if (!type.fields.empty())
    return type.kind == TypeKind::array ? append_array(out, type, bytes, viewpoint)
                                        : append_structure(out, type, bytes, viewpoint);
  const bool is_extended = type.kind == TypeKind::floating && bytes.size() >= x87_size &&
                           type.name.find("long double") != std::string::npos;
  if (is_extended) return append_floating(out, bytes);
  if (bytes.size() < type.size) return out.push_back('?');
  if (bytes.size() > 8) return append_bytes(out, bytes, {}, viewpoint);
  const uint64_t value = number_in(bytes);
  switch (type.kind) {
    case TypeKind::signed_integer:
      return append_decimal(out, x86::sign_extend(value, bytes.size()));
    case TypeKind::unsigned_integer:
      return append_number(out, value, bytes.size(), Radix::unsigned_number, {});
    case TypeKind::boolean:
      if (value > 1) return append_chars(out, value);
      out += value ? "true" : "false";
      return;
    case TypeKind::character: return append_character(out, value, bytes.size());
    case TypeKind::floating: return append_floating(out, bytes);
    case TypeKind::pointer: return append_address(out, {value}, viewpoint);
    default: return append_number(out, value, bytes.size(), Radix::by_size, viewpoint);
  }
}

}  // namespace ripwalk::output
