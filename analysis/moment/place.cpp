#include "analysis/moment/place.h"

#include <fmt/ranges.h>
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

std::string_view take_name(std::string_view& text) {
  const std::string_view name = text.substr(0, text.find_first_of(".["));
  text.remove_prefix(name.size());
  return name;
}

// Follows ".member" and "[3]" into a variable.
std::optional<AddressRange> follow_path(const Type& type, Address address, std::string_view path) {
  if (path.empty()) return range_at(address, std::max<uint64_t>(type.size, 1));
  if (type.kind == TypeKind::structure && take(path, '.')) {
    const auto field = std::ranges::find(type.fields, take_name(path), &Field::name);
    if (field != type.fields.end()) return follow_path(field->type, address + field->offset, path);
  } else if (type.kind == TypeKind::array && !type.fields.empty() && take(path, '[')) {
    const Type& element = type.fields[0].type;
    const std::optional<uint64_t> index = take_number(path);
    if (index && take(path, ']') && element.size > 0 && *index < type.size / element.size)
      return follow_path(element, address + *index * element.size, path);
  }
  return std::nullopt;
}

// Calls `visit` with each local that is in scope, innermost frame first, until it returns true.
void visit_locals(const Position& position, const auto& visit) {
  const ThreadState& thread = *position.thread;
  const Site& innermost = position.site();
  for (size_t i = thread.calls.size(); i-- > 0;) {
    const FramePosition frame = i + 1 == thread.calls.size()
                                    ? thread.calls.innermost(innermost, thread.registers.values)
                                    : thread.calls.outer(i);
    if (!frame.site || !frame.site->function) continue;
    for (const Variable& variable : frame.site->function->variables)
      if (frame.is_live(variable) && visit(variable, frame.range_of(variable).start)) return;
  }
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

std::optional<Place> find_variable(const Position& position, std::string_view text) {
  std::string_view path = text;
  const std::string_view name = take_name(path);
  std::optional<AddressRange> range;
  visit_locals(position, [&](const Variable& variable, Address address) {
    if (variable.name == name) range = follow_path(variable.type, address, path);
    return range.has_value();
  });
  if (const Global* global = position.thread->process->image->global_named(name); global && !range)
    range = follow_path(global->type, global->address, path);
  return range ? std::optional(Place{.memory = *range, .name = std::string(text)}) : std::nullopt;
}

std::string variable_examples(const Position& position) {
  constexpr size_t most_names = 12;
  std::vector<std::string_view> names;
  visit_locals(position, [&](const Variable& variable, Address) {
    if (std::ranges::count(names, variable.name) == 0) names.push_back(variable.name);
    return names.size() == most_names;
  });
  return fmt::format("a variable{}{}", names.empty() ? "" : " such as ", fmt::join(names, ", "));
}

}  // namespace ripwalk::analysis
