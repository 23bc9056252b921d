#include "cli/scope_options.h"

namespace ripwalk::cli {

void ScopeOptions::declare(Command& command) {
  command.section("Scope");
  command.flag("--libs", libs, "Trace inside libraries and system headers too");
  command.flag("--all", all, "Trace everything, from the first instruction to the last");
  command.option("--function", "NAME", scope.functions,
                 "Trace each call of NAME, with its callees; repeatable");
  command.option("--from", "LOC", scope.from,
                 "Start at a function, function+0x4, file:line or address");
  command.option("--to", "LOC", scope.to, "Stop just before LOC");
  command.option("--skip", "GLOB", scope.skip, "Fold calls of these functions too; repeatable");
  command.option("--max-steps", "N", scope.max_steps,
                 "Stop tracing after N instructions; 0 is no limit");
  command.option("--duration", "SECONDS", scope.duration, "Stop tracing after this long");
  command.size("--max-size", max_size,
               "Stop tracing when the file is this large, such as 2G; 0 is no limit; "
               "half of the free room by default");
  command.option("--last", "N", scope.last,
                 "Keep only the last N instructions before the end or the crash");
  command.flag("-f,--follow-forks", scope.follow_forks, "Trace child processes too");
  command.choice("--engine", {"auto", "step", "burst"}, engine,
                 "How instructions are run, auto by default; the trace is the same");
}

tracer::TraceOptions ScopeOptions::trace_options() const {
  tracer::TraceOptions options{.scope = scope};
  options.scope.reach = all    ? Scope::Reach::all
                        : libs ? Scope::Reach::libraries
                               : Scope::Reach::executable;
  options.engine = engine == "step"    ? tracer::Engine::step
                   : engine == "burst" ? tracer::Engine::burst
                                       : tracer::Engine::automatic;
  return options;
}

}  // namespace ripwalk::cli
