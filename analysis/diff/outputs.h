// What two runs wrote and how they ended, which counts at every level.
#pragma once

#include "analysis/diff/pairing/trace_cursor.h"

namespace ripwalk::analysis::diff {

void compare_endings(const Both<const TraceCursor*>& traces, Report& report);

// Adds the streams that got different bytes, and sets `output_is_unseen`.
void compare_streams(const Both<const TraceCursor*>& traces, Report& report);

}  // namespace ripwalk::analysis::diff
