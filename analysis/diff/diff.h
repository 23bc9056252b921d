// Compares two traces: where they part, and why. docs/diff.md tells how.
#pragma once

#include <optional>

#include "analysis/diff/alignment.h"
#include "analysis/diff/report.h"
#include "model/event_stream.h"

namespace ripwalk::analysis::diff {

struct Options {
  std::optional<Level> level;  // by default `data`, or `calls` for different builds
  // Known only to a caller that ran both commands, and captured their output and error streams.
  std::optional<bool> have_same_input;
  // One trace may get ahead of the other by this many bytes, where threads took turns differently.
  size_t budget = 96 << 20;
  Alignment* alignment = nullptr;  // gets the paired steps, which takes memory for each parting
};

// The sources are rewound and read several times, and must outlive the report. Throws an Error if
// they lack headers or cover different parts of their programs.
Report compare_traces(EventSource& a, EventSource& b, const Options& options = {});

// Settles `output_is_unseen`, by traces of the same commands that hold all their system calls.
void compare_whole_output(EventSource& a, EventSource& b, Report& report);

// For a stream that got different bytes. That counts, unless only noise can have caused it.
void add_captured_output(const DifferingLine& line, Both<std::string_view> bytes, Report& report);

}  // namespace ripwalk::analysis::diff
