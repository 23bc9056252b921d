// Reads a prototype out of a demangled C++ name.
#pragma once

#include "abi/functions/prototype.h"

namespace ripwalk::abi {

// A name doesn't say whether a function has a `this`, or returns an object through a hidden first
// argument. So this gives a prototype only where the language or the standard library settles both.
std::optional<Prototype> parse_cxx_prototype(std::string_view name, Architecture architecture);

}  // namespace ripwalk::abi
