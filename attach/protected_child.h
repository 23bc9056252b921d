// Keeps an attached process safe from a SIGKILL of the command.
#pragma once

#include <functional>

namespace ripwalk::attach {

// A tracer that is killed in the middle of a step takes the process with it. So `work` runs in a
// child, outside the command's session, which gets the command's signals and a SIGTERM at its
// death. Returns in both: the exit status of the work.
int run_in_protected_child(const std::function<int()>& work);

}  // namespace ripwalk::attach
