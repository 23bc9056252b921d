// Attaches to running threads.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace ripwalk::attach {

enum class IfTracerDies : uint8_t { go_on, die };

// From here on it reports its system calls, children, execs and exit. False, with errno, if
// refused.
bool seize(pid_t tid, IfTracerDies fate);

// Both throw an Error that says why, if there is no such thread or the system refuses.

// The process that `pid` belongs to, as `only` must too.
pid_t process_to_seize(pid_t pid, std::optional<pid_t> only);
// Every live thread that isn't held yet, or `only` that one. Each has been interrupted, and has
// that stop still to report. The threads that they go on to make report themselves, but not one
// whose clone had already begun.
std::vector<pid_t> seize_threads(pid_t process, std::optional<pid_t> only);

}  // namespace ripwalk::attach
