// A function's blocks and inlined calls, with every local of theirs and where it lives.
#pragma once

#include <vector>

#include "model/program.h"
#include "symbols/dwarf/storage.h"
#include "symbols/dwarf/types.h"
#include "symbols/dwarf/unit.h"

namespace ripwalk::symbols {

// None if each local keeps one slot of the frame, as in unoptimised code. `code` is the function's
// symbol, or one of its pieces.
std::vector<LexicalBlock> read_lexical_blocks(const Die& function, ElfRange code, Unit& unit,
                                              const LocationContext& context, TypeReader& types);

bool is_from_system_header(const Die& function, Unit& unit);

// Whether all the functions that are inlined in it are from system headers.
bool inlines_only_system_code(const Die& function, Unit& unit, int depth = 0);

}  // namespace ripwalk::symbols
