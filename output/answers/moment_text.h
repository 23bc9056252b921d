// What the answers of `state` and `why` both say: the moment that was asked about, and flags.
#pragma once

#include <string>

#include "analysis/moment/replay.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// "before step 57, in f+12, a.c:22". No newline.
std::string moment_text(const analysis::Machine& machine, const analysis::Position& position);
// "ZF=1 SF=0", for the flags in `mask`, in the order of their bits.
std::string flags_text(uint64_t rflags, uint64_t mask);

}  // namespace ripwalk::output
