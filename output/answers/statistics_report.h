// The answer of `ripwalk stats`.
#pragma once

#include <string>

#include "analysis/profile/statistics.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// A table for each kind of count, of at most `rows` rows, with shares, running totals and bars.
std::string statistics_text(const analysis::Statistics& statistics, size_t rows,
                            const Terminal& terminal);
// Holds every row.
std::string statistics_json(const analysis::Statistics& statistics);

}  // namespace ripwalk::output
