// Puts a trace into a nameless .rip file, for an analysis that needs its chunks.
#pragma once

#include <functional>
#include <memory>

#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

// `fill` gives the sink its events, and finishes it.
trace::ScratchFile make_temporary_store(const std::function<void(EventSink&)>& fill);

// It holds the trace up to that step at least, or else all of it. It goes on to the end of any
// folded call that another thread is in by then.
std::unique_ptr<trace::RipReader> store_up_to(EventSource& source, std::optional<uint64_t> step);

}  // namespace ripwalk::analysis
