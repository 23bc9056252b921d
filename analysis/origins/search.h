// Finds the chain of some places in a .rip file, and then fills it in.
#pragma once

#include "analysis/moment/snapshot.h"
#include "analysis/origins/backtrack.h"

namespace ripwalk::analysis {

// One search, with a Lookback of its own.
Chain search(AskedTrace& trace, const Moment& moment, std::optional<std::vector<Place>> places,
             const SearchLimits& limits, size_t& chunks_left);

// For a chain that ends by the moment, which has a step. Gives the last access of `asked` before
// it.
std::optional<AddressRange> annotate(AskedTrace& trace, const Moment& moment, Chain& chain,
                                     AddressRange asked = {});

}  // namespace ripwalk::analysis
