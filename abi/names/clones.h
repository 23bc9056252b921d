// The names that compilers give to copies and pieces of a function.
#pragma once

#include <string_view>

namespace ripwalk::abi {

// "f" for f.constprop.0, f.isra.0, f.part.0 and f.cold.
std::string_view without_clone_suffix(std::string_view symbol);
// Rarely run blocks that were moved away from their function, which jumps to them.
bool is_cold_piece(std::string_view symbol);
// Either that, or the rest of a function whose start was inlined.
bool is_piece(std::string_view symbol);

// Code that only passes a call or a return on: an entry of the PLT, a retpoline or a return thunk.
bool is_stub(std::string_view symbol);

// Takes a demangled name: "f" for "f.cold", and "f(int)" for "f(int) [clone .cold]". Any other name
// stays as it is.
std::string_view owner_of_cold_piece(std::string_view name);

}  // namespace ripwalk::abi
