// When the shared area must stay out of a process, or get out of a system call's way.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "model/syscall_request.h"

namespace ripwalk::tracer::burst {

// Why the process can't have bursts, as the end of "bursts weren't possible: ".
std::optional<std::string> find_obstacle(pid_t tid);

// Whether the call could see or touch the area, or may put up an obstacle.
bool concerns_area(pid_t tid, const SyscallRequest& request, AddressRange area);

// After this one every injected system call would raise SIGSYS, and /proc doesn't tell.
bool intercepts_system_calls(const SyscallRequest& request);

}  // namespace ripwalk::tracer::burst
