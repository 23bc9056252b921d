// Compares lists of C++ types as people write them with those that the demangler prints.
#pragma once

#include <string_view>

#include "model/address.h"

namespace ripwalk::abi {

enum class Match : uint8_t { none, partial, exact };  // partial: something was left out

// "const std::string &name, size_t" matches "std::__cxx11::basic_string<char, ...> const&, unsigned
// long". The typed list may leave out scopes and trailing template arguments. Of typedefs only the
// standard library's common ones are known; the architecture says what they stand for.
Match match_types(std::string_view typed, std::string_view full, Architecture architecture);

// Scopes that nobody writes in source code.
inline bool is_hidden_scope(std::string_view name) {
  return name == "(anonymous namespace)" || name == "__cxx11" || name == "__1";
}

}  // namespace ripwalk::abi
