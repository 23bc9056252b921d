#include "analysis/moment/place.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <bit>

#include "model/error.h"
#include "model/parsing.h"
#include "x86/flags.h"

namespace ripwalk::analysis {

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
  if (!take_prefix(text, "$")) take_prefix(text, "%");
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
  const std::optional<uint64_t> length = take_prefix(rest, "+") ? take_number(rest) : size;
  if (!start || !length || !rest.empty() || range_at({*start}, *length).empty())
    throw Error(fmt::format(
        "'{}' is no address; write one as 0x404028, or with a number of bytes as 0x404028+16",
        text));
  return range_at({*start}, *length);
}

}  // namespace ripwalk::analysis
