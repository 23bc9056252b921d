#include "tracer/engines.h"

namespace ripwalk::tracer {

Progress Engines::run(Thread& thread, KnownSite* site, uint64_t) {
  const Progress progress = step_.step(thread, site);
  stepped_ += progress.instructions;
  return progress;
}

void Engines::leave(Thread&) {}

void Engines::summarize(TraceResult& result) const { result.executed = result.stepped = stepped_; }

}  // namespace ripwalk::tracer
