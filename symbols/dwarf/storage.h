// From DWARF's location descriptions (DWARF 5, section 2.6) to the pieces and formulas of a trace.
#pragma once

#include <optional>
#include <vector>

#include "model/program.h"
#include "symbols/dwarf/die.h"
#include "symbols/dwarf/frame_variables.h"

namespace ripwalk::symbols {

// What the operations of one function's locations refer to.
struct LocationContext {
  Architecture architecture = Architecture::x86_64;
  uint64_t bias = 0;
  std::optional<FrameSlot> frame_base;
};

// For a value of `size` bytes. Empty if all of it is optimised out.
std::vector<Storage> storage_of(const LocationEntry& location, uint64_t size,
                                const LocationContext& context);

// The same for a variable with a DW_AT_const_value.
std::vector<Storage> storage_of_constant(const Die& variable, uint64_t size);

}  // namespace ripwalk::symbols
