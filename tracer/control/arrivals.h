// Before a thread runs, updates its place in the scope and takes any backtrace that is asked for.
#pragma once

#include "tracer/options.h"
#include "tracer/scope/scope_keeper.h"

namespace ripwalk::tracer {

class Arrivals {
 public:
  Arrivals(const TraceOptions& options, MappingTracker& mappings, Namer& namer, Reporter& reporter,
           ScopeKeeper& scope)
      : options_(options), mappings_(mappings), namer_(namer), reporter_(reporter), scope_(scope) {}

  // At the first rest of a thread that was found running.
  void meet(Thread& thread);
  void at_breakpoint(Thread& thread);
  // Gives the instruction that an engine is about to run; null if it can't be decoded.
  KnownSite* before_turn(Thread& thread);

 private:
  void describe_globals(const Process& process);
  KnownSite* next_site(Thread& thread);

  const TraceOptions& options_;
  MappingTracker& mappings_;
  Namer& namer_;
  Reporter& reporter_;
  ScopeKeeper& scope_;
  bool has_met_any_ = false;
};

}  // namespace ripwalk::tracer
