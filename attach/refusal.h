// Why the system won't let a process be traced, and what to do about it.
#pragma once

#include <sys/types.h>

#include <string>

namespace ripwalk::attach {

// `error` is the errno of PTRACE_SEIZE.
std::string explain_attach_refusal(pid_t pid, int error);
std::string explain_launch_refusal(pid_t child, int error);

}  // namespace ripwalk::attach
