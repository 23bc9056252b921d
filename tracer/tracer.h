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

// Returns when the process has been left, or has ended. `only` is for Scope::one_thread.
TraceResult trace_process(pid_t pid, std::optional<pid_t> only, const TraceOptions& options,
                          EventSink& sink);

}  // namespace ripwalk::tracer
