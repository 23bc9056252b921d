// Ripwalk 0.1 split an access into entries of 4,096 bytes even where it had no values for them, so
// one instruction's line could be of any length. This shortens such a line before it is parsed.
#pragma once

#include <span>

namespace ripwalk::trace {

// Joins those entries in the text of an `insn` record, or in the first part of one, into the
// entries that are written today. Gives the new size.
size_t join_valueless_runs(std::span<char> text);

}  // namespace ripwalk::trace
