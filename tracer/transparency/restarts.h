// Restarts a system call that would fail with EINTR only because ptrace woke its thread.
#pragma once

#include "attach/tracee.h"
#include "tracer/control/pending_call.h"

namespace ripwalk::tracer {

// Makes the kernel run an interrupted call again, unless a signal handler runs
// (hazards/blocked_epoll). Gives whether it will be run again.
bool arrange_restart(attach::Tracee& tracee, Architecture abi, Role role);
// The same at the call's exit, where the kernel may not be about to look for signals, and so for a
// call to restart, at all (hazards/limits_seccomp_eintr).
bool arrange_restart_at_exit(attach::Tracee& tracee, PendingCall& call);
// A group stop does fail such a call natively (hazards/group_stop_interrupts). Gives whether it
// has.
bool cancel_restart(attach::Tracee& tracee, const PendingCall& call);

// At the entry of a restarted epoll call, and at its exit: it waits only for what is left of its
// time-out (hazards/ignored_periodic_masks).
void shorten_timeout(attach::Tracee& tracee, const PendingCall& call);
void restore_timeout(attach::Tracee& tracee, const PendingCall& call);

}  // namespace ripwalk::tracer
