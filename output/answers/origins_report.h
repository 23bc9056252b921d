// The answer of `ripwalk why`.
#pragma once

#include <string>

#include "analysis/origins/origins.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// "x = 5"; only the name if the value is unknown.
std::string place_value_text(const analysis::PlaceValue& holding, const Terminal& terminal);

// "a constant", "offset 0 of argv[1], "12"", "through memcpy(…) from [0x4052a0]".
std::string link_source_text(const analysis::Link& link, const Terminal& terminal);

// The chain under its source lines, newest first, and then where it ends.
std::string origins_text(const analysis::Explanation& explanation, const Terminal& terminal);
std::string origins_json(const analysis::Explanation& explanation);

}  // namespace ripwalk::output
