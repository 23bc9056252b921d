// Saves an attached process from a crash of ripwalk. Both functions run in a signal handler.
#pragma once

#include "tracer/control/dispatcher.h"

namespace ripwalk::tracer {

// The crash may have come between any stop and what follows from it. This makes the roster agree
// with the kernel again, so that ripwalk can leave in the usual way.
void recover_stops(Parts& parts, Dispatcher& dispatcher);

// For when that has failed too: lets each thread go with nothing but ptrace requests.
void drop_threads(Parts& parts);

}  // namespace ripwalk::tracer
