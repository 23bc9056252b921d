#include "abi/allocators.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

namespace ripwalk::abi {
namespace {

bool take_any(std::string_view& text, std::initializer_list<std::string_view> starts) {
  const auto* const found =
      std::ranges::find_if(starts, [&](std::string_view start) { return text.starts_with(start); });
  if (found != starts.end()) text.remove_prefix(found->size());
  return found != starts.end();
}

// The replaceable forms of [new.delete], in which `m` or `j` is a size_t.
Allocator operator_of(std::string_view symbol) {
  const bool is_new = take_any(symbol, {"_Znw", "_Zna"});
  if (!is_new && !take_any(symbol, {"_ZdlPv", "_ZdaPv"})) return Allocator::none;
  take_any(symbol, {"m", "j"});
  take_any(symbol, {"St11align_val_t"});
  take_any(symbol, {"RKSt9nothrow_t"});
  if (!symbol.empty()) return Allocator::none;
  return is_new ? Allocator::malloc : Allocator::free;
}

}  // namespace

Allocator allocator_of(std::string_view symbol) {
  using enum Allocator;
  constexpr std::pair<std::string_view, Allocator> functions[] = {
      {"malloc", malloc},
      {"valloc", malloc},
      {"calloc", calloc},
      {"realloc", realloc},
      {"reallocarray", reallocarray},
      {"aligned_alloc", aligned_alloc},
      {"memalign", aligned_alloc},
      {"posix_memalign", posix_memalign},
      {"free", free},
      {"free_sized", free}};
  if (symbol.starts_with("_Z")) return operator_of(symbol);
  // jemalloc, mimalloc and tcmalloc may be linked under names of their own.
  take_any(symbol, {"je_", "mi_", "tc_"});
  for (const auto& [name, kind] : functions)
    if (name == symbol) return kind;
  return none;
}

}  // namespace ripwalk::abi
