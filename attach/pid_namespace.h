// A pid namespace, in which a program has the same process and thread ids in every run.
#pragma once

#include <sys/types.h>

namespace ripwalk::attach {

// Like fork(), but the child is pid 2 of a new namespace, and the caller gets the id of the init
// above it. The program can't be pid 1, which ignores SIGTERM. -1, with errno, if that is refused.
pid_t fork_into_pid_namespace();

// For that child: the id by which the caller knows it.
pid_t outer_pid();
// For that child, after outer_pid(): makes /proc show the namespace. False, with errno, if refused.
bool mount_own_proc();

}  // namespace ripwalk::attach
