// Finds which line of one build is which of the other, and what was edited or compiled differently.
#pragma once

#include "analysis/diff/lines/listing.h"

namespace ripwalk::analysis::diff {

// Fills in the counterparts and edits of lines, and which functions are recompiled.
void match_lines(Both<Listing>& listings);

// Then: most lines have the same code, as they do when the compiler and its options are the same.
bool are_compiled_alike(const Both<Listing>& listings);

}  // namespace ripwalk::analysis::diff
