// A function's result and parameters, and where each argument is when it starts.
#pragma once

#include "symbols/dwarf/die.h"
#include "symbols/dwarf/storage.h"
#include "symbols/dwarf/types.h"
#include "symbols/loaded_file.h"

namespace ripwalk::symbols {

enum class Convention {
  standard,
  rust,    // the standard one for numbers, pointers and slices
  custom,  // another language's, or one that the optimiser made up: only the DWARF tells
};

// `entry` is absent for a function that is only declared.
Signature read_signature(const Die& function, std::optional<ElfAddress> entry,
                         Convention convention, const LocationContext& context, TypeReader& types);

}  // namespace ripwalk::symbols
