// Detaches from every traced thread, leaving it unharmed, after ripwalk has crashed or thrown.
#pragma once

#include "attach/waiter.h"
#include "tracer/control/thread_table.h"

namespace ripwalk::tracer {

// The failure may have come between any two ptrace requests, and the heap may be corrupt. So this
// asks the kernel where each thread is, relies only on what is noted before each request, and
// allocates nothing. It can be run again if it crashes itself. `on_long_wait` is called before it
// waits for a thread that can't be woken.
void rescue(ThreadTable& thread_table, attach::Waiter& waiter, void (*on_long_wait)());

}  // namespace ripwalk::tracer
