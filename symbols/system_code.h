// Tells the code that comes with the system and its compilers from a program's own.
#pragma once

#include <string_view>

namespace ripwalk::symbols {

bool is_system_header(std::string_view path);
bool is_system_library(std::string_view path);

// For a function without debug information: whether its symbol is one of the C++ library's, and
// no lambda of the program can be inlined in it.
bool is_standard_template(std::string_view symbol);

}  // namespace ripwalk::symbols
