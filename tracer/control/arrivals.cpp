#include "tracer/control/arrivals.h"

#include <utility>

#include "attach/proc.h"
#include "tracer/record/wait_reader.h"

namespace ripwalk::tracer {

void Arrivals::meet(Thread& thread) {
  thread.rseq.learn(thread.tracee);
  thread.load_extended_registers();
  const Process& process = *thread.process;
  if (!std::exchange(has_met_any_, true)) describe_globals(process);

  const Backtrace frames = reporter_.backtrace(thread);
  thread.wait = read_wait(thread, frames);
  const Global* const lock =
      thread.wait ? namer_.describe_global_at(thread.wait->address, {}, process) : nullptr;
  if (options_.on_attached) {
    const pid_t tid = thread.tracee.tid();
    if (lock) options_.on_attached(lock);
    options_.on_attached(ThreadStart{thread.number, process.number, tid, attach::own_name_of(tid)});
    options_.on_attached(State{.thread = thread.number, .backtrace = frames, .wait = thread.wait});
  }
  scope_.arrive(thread, nullptr);
  thread.wait.reset();
}

// A stuck process touches none of them. It waits meanwhile, so a large program's are left out.
void Arrivals::describe_globals(const Process& process) {
  constexpr size_t most_globals = 512;
  if (!process.executable) return;
  const std::vector<Address> globals = process.executable->globals();
  if (globals.size() > most_globals) return;
  for (const Address address : globals) namer_.describe_global_at(address, {}, process);
}

void Arrivals::at_breakpoint(Thread& thread) {
  Process& process = *thread.process;
  thread.claim_trap();
  thread.load_extended_registers();
  scope_.arrive(thread, process.sites.at(thread.registers.rip, thread.tracee.architecture()));
}

KnownSite* Arrivals::before_turn(Thread& thread) {
  KnownSite* site = next_site(thread);
  scope_.arrive(thread, site);
  if (options_.backtrace && thread.scope.showing != Showing::nothing && site &&
      (site->traits & trait::shown))
    thread.next_backtrace = reporter_.backtrace(thread);
  return site;
}

KnownSite* Arrivals::next_site(Thread& thread) {
  Process& process = *thread.process;
  const auto look_up = [&] {
    return process.sites.at(thread.registers.rip, thread.tracee.architecture());
  };
  if (KnownSite* site = look_up()) return site;
  // Some code comes with no system call to tell of it, as when an executable stack grows.
  mappings_.refresh(process);
  return look_up();
}

}  // namespace ripwalk::tracer
