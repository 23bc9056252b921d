// Takes hold of running threads.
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

struct Seized {
  pid_t process = 0;
  std::vector<pid_t> threads;  // each has been interrupted, and has that stop still to report
};

// Every live thread of the process that `pid` belongs to, or `only` that one. Threads born from
// here on report themselves. Throws an Error that says why, if it is refused.
Seized seize_process(pid_t pid, std::optional<pid_t> only);

}  // namespace ripwalk::attach
