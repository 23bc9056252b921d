// The parts of a tracer, each after those that it uses. Only the Session sees them all.
#pragma once

#include "tracer/control/departure.h"
#include "tracer/control/run_loop.h"

namespace ripwalk::tracer {

struct Pace {
  uint64_t slice;                // the instructions that a thread runs in one turn
  uint64_t steps_before_bursts;  // a shorter trace leaves the process wholly untouched
};

struct Parts {
  Parts(const TraceOptions& trace_options, EventSink& sink, Pace chosen_pace)
      : options(trace_options), pace(chosen_pace), emitter(sink, options.scope.max_steps) {}

  const TraceOptions& options;
  Pace pace;
  attach::Launched launched;  // all zeros under attach
  attach::Waiter waiter;
  SharedCore core;
  symbols::BinaryCache binaries;
  NameSearch names;
  SiteStore sites;
  ThreadTable thread_table;
  Scheduler scheduler{pace.slice};
  Emitter emitter;
  Namer namer{emitter, binaries, options.syntax};
  Reporter reporter{emitter, options.syntax};
  MappingTracker mappings{emitter};
  ScopeKeeper scope{options.scope, thread_table, emitter, namer, reporter, mappings};
  Recorder recorder{emitter, namer, scope};
  MemoryImager imager{options, emitter};
  Determinism determinism{options};
  SystemCalls system_calls{emitter, recorder, scope, mappings, imager, determinism};
  SignalDelivery signals{waiter, emitter, reporter, scope, mappings, system_calls, determinism};
  ImageLoader images{options, waiter, binaries,     names,  sites,      thread_table,
                     emitter, scope,  system_calls, imager, determinism};
  Births births{options, waiter, launched, sites,      thread_table,
                emitter, scope,  imager,   determinism};
  Exits exits{options, launched, thread_table, emitter, scope, system_calls};
  SiteSweeper sweeper{options, sites, thread_table, emitter};
  StepEngine step_engine{waiter, recorder, scope, determinism};
  Engines engines{options, pace.steps_before_bursts, waiter, recorder, core, step_engine};
  Arrivals arrivals{options, mappings, namer, reporter, scope};
  Placer placer{options,   waiter, thread_table,
                scheduler, core,   emitter,
                scope,     exits,  [this](Thread& thread) { dispatcher.deliver_signal(thread); }};
  Dispatcher dispatcher{thread_table, scheduler, core,    images,   births, exits,
                        system_calls, signals,   engines, arrivals, placer};
  RunLoop run_loop{options, waiter,   thread_table, scheduler, sweeper,
                   engines, arrivals, imager,       placer,    dispatcher};
  Departure departure{waiter, thread_table, births, placer, dispatcher};
};

}  // namespace ripwalk::tracer
