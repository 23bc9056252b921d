#include "abi/names/clones.h"

#include <algorithm>

namespace ripwalk::abi {
namespace {

constexpr size_t npos = std::string_view::npos;

// Where ".cold" stands in "f.cold", "f.cold.1" or "f() [clone .cold]", but not in Go's
// "pkg.coldStart".
size_t find_suffix(std::string_view symbol, std::string_view suffix) {
  const size_t start = symbol.find(suffix);
  if (start == npos) return npos;
  const size_t end = start + suffix.size();
  return end == symbol.size() || symbol[end] == '.' || symbol[end] == ']' ? start : npos;
}

}  // namespace

std::string_view without_clone_suffix(std::string_view symbol) {
  if (symbol.find('.') == npos) return symbol;
  size_t end = npos;
  for (const std::string_view suffix : {".constprop", ".isra", ".part", ".cold", ".lto_priv",
                                        ".localalias", ".llvm", ".specialized", ".__uniq"})
    end = std::min(end, find_suffix(symbol, suffix));
  return symbol.substr(0, end);
}

bool is_cold_piece(std::string_view symbol) { return find_suffix(symbol, ".cold") != npos; }

bool is_piece(std::string_view symbol) {
  return is_cold_piece(symbol) || find_suffix(symbol, ".part") != npos;
}

bool is_stub(std::string_view symbol) {
  return symbol.ends_with("@plt") || symbol.starts_with("__x86_indirect_thunk") ||
         symbol == "__x86_return_thunk" || symbol.starts_with("__llvm_retpoline_");
}

std::string_view owner_of_cold_piece(std::string_view name) {
  return name.substr(0, std::min(name.find(" [clone .cold"), find_suffix(name, ".cold")));
}

}  // namespace ripwalk::abi
