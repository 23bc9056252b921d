// Traces a program into a sink. Both functions send the whole trace, Header to End, and finish the
// sink. They throw an Error if tracing can't begin, or if the scope names what was never there. A
// sink that fails ends the trace with a message and End::Reason::failure.
#pragma once

#include "attach/launch.h"
#include "model/event_stream.h"
#include "tracer/options.h"

namespace ripwalk::tracer {

// Returns when the program has ended.
TraceResult trace_program(const attach::LaunchOptions& launch, const TraceOptions& options,
                          EventSink& sink);

// `only` is for Scope::one_thread. When the process has been left, or has ended, `conclude` gets
// the result and gives the exit status, which this returns. If a thread can't be let go yet, the
// command ends with that status first; see attach::end_command().
int trace_process(pid_t pid, std::optional<pid_t> only, const TraceOptions& options,
                  EventSink& sink, const std::function<int(const TraceResult&)>& conclude);

}  // namespace ripwalk::tracer
