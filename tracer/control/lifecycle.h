// The births, execs and deaths of threads and processes.
#pragma once

#include <map>

#include "attach/launch.h"
#include "tracer/control/system_calls.h"
#include "tracer/options.h"

namespace ripwalk::tracer {

class Lifecycle {
 public:
  struct Services {
    const TraceOptions& options;
    attach::Waiter& waiter;
    symbols::BinaryCache& binaries;
    NameSearch& names;
    SiteStore& sites;
    ThreadTable& thread_table;
    Emitter& emitter;
    ScopeKeeper& scope;
    SystemCalls& system_calls;
    Determinism& determinism;
  };

  explicit Lifecycle(const Services& services) : with_(services) {}

  // These two send the header, filled in with what the process shows. The first takes a process at
  // its first exec, and gives the stop that it is at afterwards.
  attach::Stop adopt_launched(const attach::Launched& launched, Header header);
  void adopt_running(pid_t pid, const std::vector<pid_t>& threads, Header header);
  // The threads of a process that is about to be seized, for a crash before they are adopted.
  ThreadTable stand_ins_for(pid_t pid);
  // Seizes any of its threads that aren't held yet. Gives whether there were any.
  bool adopt_missed_threads(pid_t pid);

  // At Stop::Kind::clone. Gives the child's first stop, unless the child is left to itself.
  std::optional<attach::Stop> follow_birth(Thread& parent);
  // A stop of no known thread: the end of a released program, or a child that reports before its
  // parent does. A parent that is killed just then never does.
  void follow_stranger(const attach::Stop& stop);
  // Lets go of the children that have waited too long for their parents.
  void tick();
  void release_early();
  // Gives the stop at which the new image starts.
  attach::Stop follow_exec(pid_t pid);
  void follow_death(Thread& thread, const attach::Stop& stop);
  // Ends the trace of a process that is about to trace itself.
  void begin_release(Process& process);
  // It has been detached.
  void forget(Thread& thread);

  // How the first process ended.
  const std::optional<attach::Stop>& outcome() const { return outcome_; }
  bool awaits_released() const { return has_released_launched_ && !outcome_; }
  bool has_released_in_scope() const { return has_released_in_scope_; }

 private:
  struct Early {
    attach::Stop stop;
    uint32_t ticks = 0;
  };

  Process& new_image(ProcessNumber number, pid_t pid, pid_t tid, Architecture architecture);
  attach::Stop leave_exec(attach::Tracee& tracee);
  Thread& start_image(ProcessNumber number, ThreadNumber thread_number, attach::Tracee& tracee);
  void send_header(Header header, const Process& process, pid_t tid);
  void announce(Thread& thread);
  Thread& adopt_child(Thread& parent, pid_t pid);
  void add_running(Process& process, const std::vector<pid_t>& threads);
  bool follows_child(pid_t pid);
  void release_child(attach::Tracee child);

  Services with_;
  std::map<pid_t, Early> early_;
  std::optional<attach::Stop> outcome_;
  attach::Launched launched_;
  bool has_released_launched_ = false;
  bool has_released_in_scope_ = false;
};

ExitStatus exit_status_of(const attach::Stop& death);

}  // namespace ripwalk::tracer
