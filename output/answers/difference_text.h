// One difference between two runs, as text. Each line ends with a newline.
#pragma once

#include <string>

#include "analysis/diff/report.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// With its source line, values, detours, call stack and origin.
std::string difference_in_full(const analysis::diff::Difference& difference,
                               const Terminal& terminal);
// Its place, and what differs there the first time, without a newline.
std::string difference_title(const analysis::diff::Difference& difference,
                             const Terminal& terminal);

// The same, with its kind and its steps.
std::string difference_in_brief(const analysis::diff::Difference& difference,
                                const Terminal& terminal);

}  // namespace ripwalk::output
