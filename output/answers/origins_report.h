// The answer of `ripwalk why`.
#pragma once

#include <string>

#include "analysis/origins/origins.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// The chain under its source lines, newest first, and then where it ends.
std::string origins_text(const analysis::Explanation& explanation, const Terminal& terminal);
std::string origins_json(const analysis::Explanation& explanation);

// For a link that is an origin: "the result of atoi("12") = 12, in main, a.c:10". No newline.
std::string origin_summary(const analysis::Link& link, const Terminal& terminal = {});

}  // namespace ripwalk::output
