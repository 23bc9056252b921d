// Takes in a program image: at its launch, on attaching, and after each exec.
#pragma once

#include "attach/launch.h"
#include "tracer/control/system_calls.h"
#include "tracer/control/thread_table.h"
#include "tracer/options.h"

namespace ripwalk::tracer {

class ImageLoader {
 public:
  ImageLoader(const TraceOptions& options, attach::Waiter& waiter, symbols::BinaryCache& binaries,
              NameSearch& names, SiteStore& sites, ThreadTable& thread_table, Emitter& emitter,
              ScopeKeeper& scope, SystemCalls& system_calls, MemoryImager& imager,
              Determinism& determinism)
      : options_(options),
        waiter_(waiter),
        binaries_(binaries),
        names_(names),
        sites_(sites),
        thread_table_(thread_table),
        emitter_(emitter),
        scope_(scope),
        system_calls_(system_calls),
        imager_(imager),
        determinism_(determinism) {}

  // These two send the header, filled in with what the process shows. The first takes a process at
  // its first exec, and gives the stop that it is at afterwards.
  attach::Stop adopt_launched(const attach::Launched& launched, Header header);
  void adopt_running(pid_t pid, const std::vector<pid_t>& threads, Header header);
  // The threads of a process that is about to be seized, for a crash before they are adopted.
  ThreadTable stand_ins_for(pid_t pid);
  // Seizes any of its threads that aren't held yet. Gives whether there were any.
  bool adopt_missed_threads(pid_t pid);
  // Gives the stop at which the new image starts.
  attach::Stop follow_exec(pid_t pid);

 private:
  Process& new_image(ProcessNumber number, pid_t pid, pid_t tid, Architecture architecture);
  attach::Stop leave_exec(attach::Tracee& tracee);
  Thread& start_image(ProcessNumber number, ThreadNumber thread_number, attach::Tracee& tracee);
  void send_header(Header header, const Process& process, pid_t tid);
  void add_running(Process& process, const std::vector<pid_t>& threads);

  const TraceOptions& options_;
  attach::Waiter& waiter_;
  symbols::BinaryCache& binaries_;
  NameSearch& names_;
  SiteStore& sites_;
  ThreadTable& thread_table_;
  Emitter& emitter_;
  ScopeKeeper& scope_;
  SystemCalls& system_calls_;
  MemoryImager& imager_;
  Determinism& determinism_;
};

}  // namespace ripwalk::tracer
