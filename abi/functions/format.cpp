// Reads the conversions of a printf or scanf format, as printf(3) and scanf(3) describe them.
#include <algorithm>

#include "abi/functions/c_library.h"
#include "abi/functions/prototype.h"

namespace ripwalk::abi {
namespace {

using enum ArgumentType;

struct Conversion {
  std::string_view options;  // flags, width and precision
  std::string_view length;
  char letter = 0;
};

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != letters.npos;
}

std::string_view take(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

std::optional<Conversion> next_conversion(std::string_view& format, std::string_view lengths) {
  const size_t percent = format.find('%');
  if (percent == format.npos) return std::nullopt;
  format.remove_prefix(percent + 1);
  Conversion conversion{take(format, "#-+ 'I*.0123456789"), take(format, lengths)};
  if (format.empty()) return std::nullopt;
  conversion.letter = format.front();
  format.remove_prefix(1);
  return conversion;
}

std::optional<ArgumentType> printed_type(const Conversion& conversion, Architecture architecture) {
  const auto& [options, length, letter] = conversion;
  const bool is_int = length.empty() || length.starts_with('h');
  const bool is_long_long = length == "ll" || length == "L" || length == "q" || length == "j";
  if (is_one_of(letter, "diouxXb")) {
    if (is_int) return int32;
    if (is_long_long && architecture == Architecture::x86_32) return int64;
    return is_one_of(letter, "di") ? long_type(architecture) : letter == 'u' ? size : flags;
  }
  if (is_one_of(letter, "eEfFgGaA") && !is_long_long) return float64;
  if (letter == 'c') return length.empty() ? character : int32;
  if (letter == 's' && length.empty() && !is_one_of('.', options)) return string;
  if (is_one_of(letter, "sSpn")) return pointer;
  return std::nullopt;  // a long double, a numbered argument or a mistake
}

std::vector<ArgumentType> printed_arguments(std::string_view format, Architecture architecture) {
  std::vector<ArgumentType> types;
  while (const auto conversion = next_conversion(format, "hlqLjzZt")) {
    if (is_one_of(conversion->letter, "%m")) continue;
    const auto type = printed_type(*conversion, architecture);
    if (!type) break;
    types.insert(types.end(), std::ranges::count(conversion->options, '*'), int32);
    types.push_back(*type);
  }
  return types;
}

// Passes the rest of "%[^]a-z]", where a first ']' is a member of the set.
void skip_set(std::string_view& format) {
  const size_t end = format.find(']', format.starts_with('^') ? 2 : 1);
  format = end == format.npos ? "" : format.substr(end + 1);
}

std::vector<ArgumentType> scanned_arguments(std::string_view format) {
  std::vector<ArgumentType> types;
  while (const auto conversion = next_conversion(format, "hlqLjztm")) {
    if (conversion->letter == '$') break;
    if (conversion->letter == '[') skip_set(format);
    if (conversion->letter != '%' && !is_one_of('*', conversion->options)) types.push_back(pointer);
  }
  return types;
}

}  // namespace

std::vector<ArgumentType> format_arguments(std::string_view format, FormatParameter::Family family,
                                           Architecture architecture) {
  return family == FormatParameter::Family::print ? printed_arguments(format, architecture)
                                                  : scanned_arguments(format);
}

}  // namespace ripwalk::abi
