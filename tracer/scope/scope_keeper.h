// Moves threads into, through and out of the scope.
#pragma once

#include "tracer/control/thread_table.h"
#include "tracer/record/fold_tracker.h"
#include "tracer/record/namer.h"
#include "tracer/record/reporter.h"
#include "tracer/scope/mapping_tracker.h"

namespace ripwalk::tracer {

class ScopeKeeper {
 public:
  ScopeKeeper(const Scope& scope, ThreadTable& thread_table, Emitter& emitter, Namer& namer,
              Reporter& reporter, MappingTracker& mappings)
      : scope_(scope),
        thread_table_(thread_table),
        emitter_(emitter),
        namer_(namer),
        reporter_(reporter),
        mappings_(mappings),
        folds_(emitter) {}

  void begin_image(Process& process);
  // `tid` is its id as the trace shows it.
  void begin_thread(Thread& thread, pid_t tid);
  // A forked child goes on where its parent is.
  void inherit(Thread& child, const Thread& parent);

  // Whether anything can still be traced before the next exec.
  bool is_live(const Process& process) const {
    return process.window != Window::closed && !emitter_.ending();
  }
  // Whether its threads are all in scope or, with --function, some are or soon may be.
  bool is_tracing(const Process& process) const;
  // Where a process that runs natively must be stopped.
  std::vector<Address> places_to_watch(const Process& process) const;
  bool has_reached_to() const { return has_reached_to_; }

  // The live thread stands before `site`, which is null if it can't be decoded.
  void arrive(Thread& thread, const KnownSite* site);
  // For the Recorder: the site has a trait that the thread is alert to.
  void cross(Thread& thread, KnownSite& site);
  // For the Recorder: the thread has fallen below its floor.
  void pass_floor(Thread& thread);

  // The kernel is about to move the thread; report_move() follows once it has.
  void interrupt_fold(Thread& thread, Folded::Ending ending);
  void report_move(Thread& thread, State::Reason reason);

  void stop_showing(Thread& thread);
  void stop_showing(Process& process);
  void stop_showing_all();

 private:
  void notice(Thread& thread, const KnownSite& site);
  void start(Thread& thread);
  void follow_resolver(Thread& thread, Address resolver);
  void set_window(Process& process, Window window);
  void retune(Thread& thread);

  const Scope& scope_;
  ThreadTable& thread_table_;
  Emitter& emitter_;
  Namer& namer_;
  Reporter& reporter_;
  MappingTracker& mappings_;
  FoldTracker folds_;
  bool has_reached_to_ = false;
};

}  // namespace ripwalk::tracer
