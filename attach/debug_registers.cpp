#include "attach/debug_registers.h"

#include <sys/eventfd.h>
#include <sys/prctl.h>

#include "attach/seize.h"
#include "attach/tracee.h"
#include "attach/waiter.h"
#include "model/descriptor.h"

namespace ripwalk::attach {
namespace {

[[gnu::noinline]] void end_child() { _exit(0); }

// The child waits for `go`, and then calls end_child().
bool fires_in(pid_t child, const Descriptor& go, Waiter& waiter) {
  Tracee tracee(child);
  tracee.interrupt();
  const Address target{reinterpret_cast<uintptr_t>(&end_child)};
  if (waiter.wait_for(child).is_death() || !tracee.set_breakpoints({&target, 1})) return false;
  eventfd_write(go.get(), 1);
  while (true) {
    tracee.resume(Resume::freely);
    const Stop stop = waiter.wait_for(child);
    if (stop.is_death()) return false;
    if (stop.is_signal(SIGTRAP)) return tracee.signal_info().si_code == TRAP_HWBKPT;
  }
}

bool try_on_child() {
  const Descriptor go(eventfd(0, EFD_CLOEXEC));
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (eventfd_t unused = 0; getppid() == parent && eventfd_read(go.get(), &unused) != 0;)
      continue;
    end_child();
  }
  if (child < 0) return false;
  Waiter waiter;
  const bool fires = seize(child, IfTracerDies::die) && fires_in(child, go, waiter);
  kill(child, SIGKILL);
  while (waiter.wait_for(child).kind <= Stop::Kind::exiting) continue;
  return fires;
}

}  // namespace

bool debug_registers_work() {
  static const bool work = try_on_child();
  return work;
}

}  // namespace ripwalk::attach
