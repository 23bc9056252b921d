// What a child that isn't traced would inherit from the way that ripwalk launched its parent.
#pragma once

#include "attach/tracee.h"
#include "attach/waiter.h"

namespace ripwalk::attach {

// For a child at its first stop: the programs that it execs get random addresses again.
void restore_aslr(Tracee& child, Waiter& waiter);

}  // namespace ripwalk::attach
