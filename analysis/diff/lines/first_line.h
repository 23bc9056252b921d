// Names the source line at which the runs of two builds first part.
#pragma once

#include "analysis/diff/report.h"
#include "model/event_stream.h"

namespace ripwalk::analysis::diff {

// Puts it first among the differences, if there is one. The report is that of these sources, and
// has what their captured output shows.
void name_first_line(EventSource& a, EventSource& b, Report& report);

}  // namespace ripwalk::analysis::diff
