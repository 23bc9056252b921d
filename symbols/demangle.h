// Symbols as people write them, and the suffixes that compilers give to copies of a function.
#pragma once

#include <string>
#include <string_view>

namespace ripwalk::symbols {

// C++, and Rust's legacy scheme. Any other symbol stays as it is.
std::string demangle(std::string_view symbol);

// "f" for f.constprop.0, f.isra.0, f.part.0 and f.cold.
std::string_view without_clone_suffix(std::string_view symbol);
// Rarely run blocks that were moved away from their function, which jumps to them.
bool is_cold_piece(std::string_view symbol);
// Either that, or the rest of a function whose start was inlined.
bool is_piece(std::string_view symbol);

}  // namespace ripwalk::symbols
