// The answer of `ripwalk why`.
#pragma once

#include <string>

#include "analysis/origins/origins.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// The chain under its source lines, newest first, and then where it ends.
std::string origins_text(const analysis::Explanation& explanation, const Terminal& terminal);
std::string origins_json(const analysis::Explanation& explanation);

}  // namespace ripwalk::output
