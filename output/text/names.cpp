#include "output/text/names.h"

#include <fmt/format.h>

#include <charconv>

#include "model/site.h"
#include "output/text/terminal.h"

namespace ripwalk::output {
namespace {

// Where the < > of "operator<<" and its kin end, if the text starts with one.
size_t operator_length(std::string_view text) {
  constexpr std::string_view word = "operator";
  if (!text.starts_with(word)) return 0;
  for (const std::string_view symbol : {"<=>", "<<", ">>", "->", "<", ">"})
    if (text.substr(word.size()).starts_with(symbol)) return word.size() + symbol.size();
  return word.size();
}

// A template function's name starts with it. Template arguments must be gone already.
std::string_view without_result_type(std::string_view name) {
  const std::string_view bare = without_parameters(name);
  if (!bare.ends_with("<…>")) return name;
  int depth = 0;
  for (size_t at = std::min(bare.find("operator"), bare.size()); at-- > 0;) {
    depth += (bare[at] == ')') - (bare[at] == '(');
    if (bare[at] == ' ' && depth == 0) return name.substr(at + 1);
  }
  return name;
}

std::string without_template_arguments(std::string_view name) {
  std::string kept;
  size_t depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    if (const size_t length = name[at] == 'o' ? operator_length(name.substr(at)) : 0) {
      if (depth == 0) kept += name.substr(at, length);
      at += length - 1;
    } else if (name[at] == '<') {
      if (depth++ == 0) kept += "<…>";
    } else if (name[at] == '>' && depth > 0) {
      --depth;
    } else if (depth == 0) {
      kept += name[at];
    }
  }
  return kept;
}

// The end of a qualified name says the most.
std::string last_part(std::string_view name, size_t width) {
  for (size_t at = 0; (at = name.find("::", at + 1)) != std::string_view::npos;)
    if (name.size() - at < width) return "…" + std::string(name.substr(at));
  return shortened(name, width);
}

}  // namespace

std::string_view without_parameters(std::string_view name) {
  const size_t end = name.rfind(')');
  // A lambda or local class has its function's parameters in the middle of its name.
  if (end == std::string_view::npos || name.find_first_of(":}>", end) != std::string_view::npos)
    return name;
  if (name.ends_with("operator()")) return name;  // debug information gives no parameters
  size_t depth = 0;
  for (size_t at = end; at > 0; --at) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return name.substr(0, at);
  }
  return name;
}

std::string brief_name(std::string_view name, size_t width) {
  std::string text = safe_text(name);
  if (text.size() <= width) return text;
  text = std::string(without_result_type(without_template_arguments(text)));
  if (display_width(text) <= width) return text;
  const std::string_view bare = without_parameters(text);
  if (bare.size() != text.size())
    text = std::string(bare) + "(…)" + (text.ends_with("@plt") ? "@plt" : "");
  return display_width(text) <= width ? text : last_part(text, width);
}

std::string brief_variable(std::string_view name, size_t width) {
  const std::string text = safe_text(name);
  const size_t first = text.find('.');
  const size_t last = text.rfind('.');
  if (text.size() <= width || first == last) return brief_name(name, width);
  return shortened(text.substr(0, first) + "…" + text.substr(last + 1), width);
}

void append_brief_variable(std::string& out, std::string_view name, size_t width) {
  if (name.size() <= width)
    append_safe(out, name);
  else
    out += brief_variable(name, width);
}

std::string brief_loc(std::string_view loc, size_t width) {
  constexpr uint64_t longest_decimal = 0xfff;
  const std::string_view function = function_of(loc);
  std::string suffix = safe_text(loc.substr(function.size()));
  uint64_t offset = 0;
  if (!suffix.empty() &&
      std::from_chars(suffix.data() + 3, suffix.data() + suffix.size(), offset, 16).ec ==
          std::errc() &&
      offset <= longest_decimal)
    suffix = offset == 0 ? "" : '+' + std::to_string(offset);
  return brief_name(function, width - std::min(width / 2, suffix.size())) + suffix;
}

std::string brief_place(std::string_view loc, Address rip, size_t width) {
  return loc.empty() ? fmt::format("{:#x}", rip.value) : brief_loc(loc, width);
}

std::string brief_offset(const Function& function, Address address) {
  constexpr size_t longest_name = 24;
  return brief_name(without_parameters(function.name), longest_name) + '+' +
         std::to_string(address - function.range.start);
}

std::string named(ThreadNumber thread) {
  return fmt::format("thread {}", static_cast<uint32_t>(thread));
}
std::string named(ProcessNumber process) {
  return fmt::format("process {}", static_cast<uint32_t>(process));
}

std::string brief_src(std::string_view src) { return safe_text(src.substr(src.rfind('/') + 1)); }

}  // namespace ripwalk::output
