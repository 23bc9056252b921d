// Passes on part of a trace, as a trace that makes sense alone.
#pragma once

#include "analysis/filters/selection.h"
#include "model/event_stream.h"

namespace ripwalk::analysis {

// Steps keep their numbers. After each gap comes a State that says how many were left out, and
// tells the registers, calls and stack, or what has changed of them. Descriptive records all pass,
// and so does a crash. Throws an Error that says what would be valid if no step or call is chosen.
void copy_excerpt(EventSource& source, const Selection& selection, EventSink& out);

}  // namespace ripwalk::analysis
