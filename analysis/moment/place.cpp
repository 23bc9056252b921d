#include "analysis/moment/place.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "model/error.h"
#include "x86/flags.h"

namespace ripwalk::analysis {
namespace {

// Reads a decimal or 0x number off the front of `text`.
std::optional<uint64_t> take_number(std::string_view& text) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data() + (is_hex ? 2 : 0),
                                            text.data() + text.size(), number, is_hex ? 16 : 10);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

bool take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

}  // namespace

uint64_t mask_of(const x86::RegisterPart& part) {
  constexpr uint64_t status_flags =
      flag::carry | flag::parity | flag::adjust | flag::zero | flag::sign | flag::overflow;
  return part.reg == Register::rflags ? status_flags : x86::low_bits(part.size) << part.offset;
}

Place register_place(Register reg, uint64_t mask) {
  const uint32_t size = std::bit_ceil(static_cast<uint32_t>(std::bit_width(mask)));
  const std::string_view name = reg == Register::rflags ? "flags"
                                : is_general(reg) ? x86::general_part(reg, std::min(size, 8U)).name
                                                  : register_name(reg, size);
  return {reg, mask, {}, std::string(name)};
}

std::optional<Place> parse_register(std::string_view text) {
  if (!take(text, '$')) take(text, '%');
  std::string name(text);
  std::ranges::transform(name, name.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  for (const auto& [bit, flag_name] : x86::named_flags)
    if (strcasecmp(name.c_str(), std::string(flag_name).c_str()) == 0)
      return Place{Register::rflags, bit, {}, std::string(flag_name)};
  const std::optional<x86::RegisterPart> part = x86::find_register_part(name);
  if (!part) return std::nullopt;
  return Place{part->reg, mask_of(*part), {}, name};
}

std::optional<AddressRange> parse_range(std::string_view text, uint64_t size) {
  if (text.empty() || text[0] < '0' || text[0] > '9') return std::nullopt;
  std::string_view rest = text;
  const std::optional<uint64_t> start = take_number(rest);
  const std::optional<uint64_t> length = take(rest, '+') ? take_number(rest) : size;
  if (!start || !length || !rest.empty() || range_at({*start}, *length).empty())
    throw Error(fmt::format(
        "'{}' is no address; write one as 0x404028, or with a number of bytes as 0x404028+16",
        text));
  return range_at({*start}, *length);
}

}  // namespace ripwalk::analysis
