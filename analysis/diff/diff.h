// Compares two traces: where they part, and why. docs/diff.md tells how.
#pragma once

#include <optional>

#include "analysis/diff/report.h"
#include "model/event_stream.h"

namespace ripwalk::analysis::diff {

struct Options {
  std::optional<Level> level;  // by default `data`, or `calls` for different builds
  // One trace may get ahead of the other by this many bytes, where threads took turns differently.
  size_t budget = 96 << 20;
};

// The sources are rewound and read several times. Throws an Error if they lack headers or cover
// different parts of their programs.
Report compare_traces(EventSource& a, EventSource& b, const Options& options = {});

}  // namespace ripwalk::analysis::diff
