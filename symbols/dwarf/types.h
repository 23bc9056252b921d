// From DWARF's types to the model's, which are trees of bounded size.
#pragma once

#include "model/program.h"
#include "symbols/dwarf/die.h"

namespace ripwalk::symbols {

// An absent entry is void.
Type read_type(const Die& type);

// Without typedefs and qualifiers.
Die underlying_type(Die type);
uint64_t size_of(const Die& type);  // 0 if it isn't known
// The base classes and the members that take room in an object.
std::vector<Die> data_members(const Die& aggregate);
std::optional<uint64_t> member_offset(const Die& member);  // none for a virtual base

}  // namespace ripwalk::symbols
