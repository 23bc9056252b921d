#include "symbols/demangle.h"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>

#include "abi/names/clones.h"

namespace ripwalk::symbols {
namespace {

constexpr size_t npos = std::string_view::npos;

// Rust ends a path with "::h" and 16 hex digits, and escapes what C++ names can't hold.
void tidy_rust_path(std::string& name) {
  constexpr std::string_view hash_mark = "::h";
  constexpr size_t hash_digits = 16;
  const size_t hash = name.rfind(hash_mark);
  if (hash == npos || name.size() != hash + hash_mark.size() + hash_digits ||
      name.find_first_not_of("0123456789abcdef", hash + hash_mark.size()) != npos)
    return;
  name.resize(hash);
  if (name.starts_with("_$")) name.erase(0, 1);
  constexpr std::pair<std::string_view, std::string_view> escapes[] = {
      {"::_$", "::$"}, {"..", "::"},   {"$LT$", "<"},  {"$GT$", ">"},  {"$LP$", "("},
      {"$RP$", ")"},   {"$RF$", "&"},  {"$BP$", "*"},  {"$C$", ","},   {"$u20$", " "},
      {"$u27$", "'"},  {"$u2b$", "+"}, {"$u3b$", ";"}, {"$u3d$", "="}, {"$u5b$", "["},
      {"$u5d$", "]"},  {"$u7b$", "{"}, {"$u7d$", "}"}};
  for (const auto& [escape, text] : escapes)
    for (size_t at = name.find(escape); at != npos; at = name.find(escape, at))
      name.replace(at, escape.size(), text);
}

std::optional<std::string> demangle_itanium(std::string_view symbol) {
  const std::unique_ptr<char, void (*)(void*)> plain(
      ::abi::__cxa_demangle(std::string(symbol).c_str(), nullptr, nullptr, nullptr), std::free);
  if (!plain) return std::nullopt;
  std::string name = plain.get();
  tidy_rust_path(name);
  return name;
}

}  // namespace

std::string demangle(std::string_view symbol) {
  // Without this check a variable called "i" would be taken for the type int.
  if (!symbol.starts_with("_Z")) return std::string(symbol);
  if (const auto name = demangle_itanium(symbol)) return *name;
  // The demangler takes a clone's suffix only after parameters, which Rust's symbols lack.
  const std::string_view original = abi::without_clone_suffix(symbol);
  const auto name = demangle_itanium(original);
  return name ? fmt::format("{} [clone {}]", *name, symbol.substr(original.size()))
              : std::string(symbol);
}

}  // namespace ripwalk::symbols
