// Which write made the value that a crash is due to.
#pragma once

#include "analysis/origins/origins.h"

namespace ripwalk::analysis {

// The link that stored the bad pointer, index or divisor in memory, or else the one that put it
// into its register. Null if no step of the trace did.
const Link* blamed_link(const Explanation& crash);

}  // namespace ripwalk::analysis
