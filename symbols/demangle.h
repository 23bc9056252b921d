// Symbols as people write them, and the suffixes that compilers give to copies of a function.
#pragma once

#include <string>
#include <string_view>

namespace ripwalk::symbols {

// C++ and Rust's legacy scheme use _Z, and Rust's v0 scheme uses _R.
inline bool is_mangled(std::string_view symbol) {
  return symbol.starts_with("_Z") || symbol.starts_with("_R");
}

// Any other symbol stays as it is, and so does one whose name would take more than 1 MiB.
std::string demangle(std::string_view symbol);

}  // namespace ripwalk::symbols
