// New threads and child processes: follows them, or lets them go.
#pragma once

#include <map>

#include "attach/launch.h"
#include "tracer/control/system_calls.h"
#include "tracer/control/thread_table.h"
#include "tracer/options.h"

namespace ripwalk::tracer {

class Births {
 public:
  Births(const TraceOptions& options, attach::Waiter& waiter, const attach::Launched& launched,
         SiteStore& sites, ThreadTable& thread_table, Emitter& emitter, ScopeKeeper& scope,
         MemoryImager& imager, Determinism& determinism)
      : options_(options),
        waiter_(waiter),
        launched_(launched),
        sites_(sites),
        thread_table_(thread_table),
        emitter_(emitter),
        scope_(scope),
        imager_(imager),
        determinism_(determinism) {}

  // At Stop::Kind::clone. Gives the child's first stop, unless the child is left to itself.
  std::optional<attach::Stop> follow_clone(Thread& parent);
  // A stop of no known thread may be that of a child that reports before its parent does. A parent
  // that is killed just then never reports.
  void follow_stranger(const attach::Stop& stop);
  // Lets go of the children that have waited too long for their parents.
  void tick();
  void release_early();

  // Whether a child that -f asks for could not be followed.
  bool has_missed_child() const { return has_missed_child_; }

 private:
  struct Early {
    attach::Stop stop;
    uint32_t ticks = 0;
  };

  Thread& adopt_child(Thread& parent, pid_t pid);
  bool follows_child(pid_t pid);
  void release_child(attach::Tracee child);

  const TraceOptions& options_;
  attach::Waiter& waiter_;
  const attach::Launched& launched_;
  SiteStore& sites_;
  ThreadTable& thread_table_;
  Emitter& emitter_;
  ScopeKeeper& scope_;
  MemoryImager& imager_;
  Determinism& determinism_;
  std::map<pid_t, Early> early_;
  bool has_missed_child_ = false;
};

}  // namespace ripwalk::tracer
