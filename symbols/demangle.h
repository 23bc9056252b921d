// Symbols as people write them, and the suffixes that compilers give to copies of a function.
#pragma once

#include <string>
#include <string_view>

namespace ripwalk::symbols {

// C++, and Rust's legacy scheme. Any other symbol stays as it is.
std::string demangle(std::string_view symbol);

}  // namespace ripwalk::symbols
