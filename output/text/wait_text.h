// What the threads of a stuck process wait for. The text is safe, and has no colour or newline.
#pragma once

#include <string>

#include "analysis/machine/machine.h"

namespace ripwalk::output {

// "thread 2 (db-writer)".
std::string thread_text(const analysis::Machine& machine, ThreadNumber thread);

// "thread 2 waits for the mutex log_lock, which thread 3 holds". Empty if it isn't known to wait.
std::string wait_text(const analysis::Machine& machine, ThreadNumber thread);

// "deadlock: thread 2 waits for thread 3, which waits for thread 2". Empty unless the thread is the
// last of such a cycle, so that each is told once.
std::string deadlock_text(const analysis::Machine& machine, ThreadNumber thread);

}  // namespace ripwalk::output
