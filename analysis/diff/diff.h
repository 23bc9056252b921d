// Compares two traces: where they part, and why. docs/diff.md tells how.
#pragma once

#include <optional>

#include "analysis/diff/report.h"
#include "model/event_stream.h"

namespace ripwalk::analysis::diff {

// Without a level it is `data`, or `calls` for different builds. The sources are rewound and read
// several times. Throws an Error if they lack headers or cover different parts of their programs.
Report compare_traces(EventSource& a, EventSource& b, std::optional<Level> level = std::nullopt);

}  // namespace ripwalk::analysis::diff
