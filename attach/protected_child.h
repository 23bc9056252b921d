// Keeps an attached process safe from a SIGKILL of the command.
#pragma once

#include <functional>

namespace ripwalk::attach {

// A tracer that is killed in the middle of a step takes the process with it. So `work` runs in a
// child, outside the command's session, which gets the command's signals and a SIGTERM at its
// death. Returns in both: the exit status of the work.
int run_in_protected_child(const std::function<int()>& work);

// For a child that has to stay on: the command ends now with this status, and the child gives up
// the standard streams. It is safe in a signal handler, and does nothing in any other process.
void end_command(int status);

}  // namespace ripwalk::attach
