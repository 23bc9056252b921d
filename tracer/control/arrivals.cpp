#include "tracer/control/arrivals.h"

namespace ripwalk::tracer {

void Arrivals::meet(Thread& thread) {
  thread.rseq.learn(thread.tracee);
  thread.load_extended_registers();
  if (options_.on_attached)
    options_.on_attached(thread.number, thread.tracee.tid(), reporter_.backtrace(thread));
  scope_.arrive(thread, nullptr);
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
