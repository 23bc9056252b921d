#include "output/text/values.h"

#include <algorithm>

#include "output/text/terminal.h"
#include "trace/json/hex.h"
#include "x86/bits.h"

namespace ripwalk::output {
namespace {

using Bytes = std::span<const uint8_t>;

// A value's elements stop coming once its text is this long.
constexpr size_t longest_value = 64;

// A position-independent program and its heap lie at 0x55… or 0x56…, which are 'U' and 'V'.
bool looks_like_pointer(std::string_view text) {
  return (text.size() == 6 && (text.back() == 'U' || text.back() == 'V')) ||
         (text.size() == 4 && text.back() == 'V');
}

// In a vector, whatever lies after a string's end comes along with it.
bool looks_like_text(Bytes bytes) {
  const std::string_view all = as_text(bytes);
  const std::string_view text = all.substr(0, all.find('\0'));
  const auto prints = [](char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\t'; };
  return text.size() >= 4 && !looks_like_pointer(text) && std::ranges::all_of(text, prints) &&
         (text.size() >= 6 || all.find_first_not_of('\0', text.size()) == std::string_view::npos);
}

void append_text(std::string& out, Bytes bytes, bool goes_on) {
  constexpr size_t longest = 40;
  const std::string_view text = as_text(bytes).substr(0, as_text(bytes).find('\0'));
  out += quoted(first_characters(text, longest));
  if (text.size() > longest || (goes_on && text.size() == bytes.size())) out += "…";
}

bool look_like_floats(Bytes bytes, size_t size) {
  for (size_t at = 0; at + size <= bytes.size(); at += size)
    if (!looks_like_float(bytes.subspan(at, size))) return false;
  return true;
}

Lanes guess_lanes(Bytes bytes, Lanes hint, NamingContext viewpoint) {
  if (std::ranges::count(bytes, bytes.front()) == std::ssize(bytes) || bytes.size() % 4 != 0)
    return {1};
  if (bytes.size() % 8 != 0) return {4};
  // The low half of a round double is zero, which a pair of floats seldom has.
  const bool may_be_floats = look_like_floats(bytes, 4);
  if (look_like_floats(bytes, 8) &&
      (hint.may_be_doubles || !may_be_floats || number_in(bytes.first(4)) == 0))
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

void append_lanes(std::string& out, Bytes bytes, Lanes lanes, NamingContext viewpoint) {
  const size_t count = bytes.size() / lanes.size;
  const auto append_lane = [&](size_t i) {
    const Bytes lane = bytes.subspan(i * lanes.size, lanes.size);
    if (lanes.floating)
      append_floating(out, lane);
    else if (lanes.size > 1)
      append_number(out, number_in(lane), lanes.size, Radix::by_size, viewpoint);
    else
      out += {trace::PortableHex::digits[lane[0] >> 4], trace::PortableHex::digits[lane[0] & 0xf]};
  };
  if (count == 1) return append_lane(0);
  if (!std::ranges::equal(bytes.subspan(lanes.size), bytes.first(bytes.size() - lanes.size)))
    return append_list(out, count, count, lanes.size == 1 ? " " : ", ", append_lane);
  out += '{';
  append_lane(0);
  out += " ×";
  append_decimal(out, count);
  out += '}';
}

void append_array(std::string& out, const Type& type, Bytes bytes, NamingContext viewpoint) {
  const Type& element = type.fields.front().type;
  if (element.kind == TypeKind::character && element.size == 1 &&
      (looks_like_text(bytes) || (bytes[0] >= ' ' && bytes[0] <= '~')))
    return append_text(out, bytes, bytes.size() < type.size);
  const uint64_t size = std::max<uint64_t>(element.size, 1);
  append_list(out, type.size / size, bytes.size() / size, ", ", [&](size_t i) {
    append_typed(out, element, bytes.subspan(i * size, size), viewpoint);
  });
}

void append_structure(std::string& out, const Type& type, Bytes bytes, NamingContext viewpoint) {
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

void append_bytes(std::string& out, Bytes bytes, Lanes lanes, NamingContext viewpoint) {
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
  append_lanes(out, bytes, lanes.size ? lanes : guess_lanes(bytes, lanes, viewpoint), viewpoint);
}

void append_register(std::string& out, Register reg, Bytes bytes, Radix radix, Lanes lanes,
                     NamingContext viewpoint) {
  if (is_word(reg) && !bytes.empty())
    return append_number(out, number_in(bytes), bytes.size(), radix, viewpoint);
  if (bytes.size() == x87_size) return append_floating(out, bytes);
  append_bytes(out, bytes, lanes, viewpoint);
}

void append_floating_bits(std::string& out, Bytes bytes) {
  append_hex(out, number_in(bytes));
  out += " (";
  const size_t start = out.size();
  append_floating(out, bytes);
  out += out.find_first_not_of("-0123456789", start) == std::string::npos ? ".0)" : ")";
}

void append_typed(std::string& out, const Type& type, Bytes bytes, NamingContext viewpoint) {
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
      if (value > 1) return append_decimal(out, value);
      out += value ? "true" : "false";
      return;
    case TypeKind::character: return append_character(out, value, bytes.size());
    case TypeKind::floating: return append_floating(out, bytes);
    case TypeKind::pointer: return append_address(out, {value}, viewpoint);
    default: return append_number(out, value, bytes.size(), Radix::by_size, viewpoint);
  }
}

}  // namespace ripwalk::output
