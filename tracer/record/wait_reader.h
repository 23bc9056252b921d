// Works out what a thread that was found asleep is waiting for, and who holds that.
#pragma once

#include <optional>

#include "model/frame.h"
#include "model/wait.h"
#include "tracer/thread.h"

namespace ripwalk::tracer {

// Nothing unless it stands at a futex wait or at a call that waits on a descriptor. The layouts of
// the locks are glibc's.
std::optional<Wait> read_wait(const Thread& thread, const Backtrace& frames);

}  // namespace ripwalk::tracer
