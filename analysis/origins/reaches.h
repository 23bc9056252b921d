// Notes which memory a link reached, and by which pointers, so that those can be checked.
#pragma once

#include "analysis/origins/link.h"
#include "analysis/values/step_namer.h"

namespace ripwalk::analysis {

enum class Touch : uint8_t { read, write };

// The thread is as the step or the call finds it.
void add_reach(Link& link, const Step& step, Touch touch, const NamedAccess& named,
               const ThreadState& before);
void add_reach(Link& link, const Folded& folded, const ThreadState& before);

}  // namespace ripwalk::analysis
