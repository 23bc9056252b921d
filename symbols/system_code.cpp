#include "symbols/system_code.h"

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <string>

namespace ripwalk::symbols {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view one) { return text.starts_with(one); });
}

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace

// A compiler that is installed elsewhere keeps the same folders under its own root.
bool is_system_header(std::string_view path) {
  const std::string plain = std::filesystem::path(path).lexically_normal();
  return starts_with_any(plain, {"/usr/include/", "/usr/local/include/", "/rustc/"}) ||
         has(plain, "/include/c++/") || has(plain, "/lib/gcc/") || has(plain, "/lib/clang/");
}

bool is_system_library(std::string_view path) {
  return starts_with_any(path, {"/lib", "/usr/lib"}) && has(path, ".so");
}

// Itanium C++ ABI: "St" is std::, "Sa" and "Ss" are its allocator and its old string, and "Ul"
// starts a lambda. clang names a local one "$_0".
bool is_standard_template(std::string_view symbol) {
  if (!symbol.starts_with("_Z") || has(symbol, "Ul") || has(symbol, "$_")) return false;
  symbol.remove_prefix(std::min(symbol.find_first_not_of("NKRO", 2), symbol.size()));
  return starts_with_any(symbol, {"St", "Sa", "Ss", "9__gnu_cxx"});
}

}  // namespace ripwalk::symbols
