// The births, execs and deaths of threads and processes.
#pragma once

#include <map>

#include "attach/waiter.h"
#include "tracer/control/system_calls.h"
#include "tracer/options.h"

namespace ripwalk::tracer {

class Lifecycle {
 public:
  struct Services {
    const TraceOptions& options;
    attach::Waiter& waiter;
    symbols::Library& library;
    NameSearch& names;
    Roster& roster;
    Emitter& emitter;
    ScopeKeeper& scope;
    SystemCalls& system_calls;
    Determinism& determinism;
  };

  explicit Lifecycle(const Services& services) : with_(services) {}

  // These two send the header, filled in with what the process shows. The first takes a process at
  // its first exec, and gives the stop that it is at afterwards.
  attach::Stop adopt_launched(pid_t pid, Header header, bool turned_aslr_off);
  void adopt_running(pid_t pid, const std::vector<pid_t>& threads, Header header);

  // At Stop::Kind::clone. Gives the child's first stop, unless the child is left to itself.
  std::optional<attach::Stop> follow_birth(Thread& parent);
  // A new thread can report before its parent does.
  void keep_early(const attach::Stop& stop) { early_[stop.tid] = stop; }
  void release_early();
  // Gives the stop at which the new image starts.
  attach::Stop follow_exec(pid_t pid);
  void follow_death(Thread& thread, const attach::Stop& stop);
  // It has been detached.
  void forget(Thread& thread);

  // How the first process ended.
  const std::optional<attach::Stop>& outcome() const { return outcome_; }

 private:
  Process& new_image(ProcessNumber number, pid_t pid, pid_t tid, Architecture architecture);
  attach::Stop leave_exec(attach::Tracee& tracee);
  Thread& start_image(ProcessNumber number, ThreadNumber thread_number, attach::Tracee& tracee);
  void send_header(Header header, Process& process);
  void announce(Thread& thread);
  Thread& adopt_child(Thread& parent, pid_t pid);
  void release_child(const Thread& parent, const attach::Stop& first);

  Services with_;
  SiteStore sites_;
  std::map<pid_t, attach::Stop> early_;
  std::optional<attach::Stop> outcome_;
  bool turned_aslr_off_ = false;
};

ExitStatus exit_status_of(const attach::Stop& death);

}  // namespace ripwalk::tracer
