// Works out which lock a thread that was found asleep is waiting for, and who holds it.
#pragma once

#include <optional>

#include "model/frame.h"
#include "model/wait.h"
#include "tracer/thread.h"

namespace ripwalk::tracer {

// Nothing unless it stands at a futex wait. The layouts of the locks are glibc's.
std::optional<Wait> read_wait(const Thread& thread, const Backtrace& frames);

}  // namespace ripwalk::tracer
