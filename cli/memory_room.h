// How much more memory ripwalk can take before it is refused some, or is killed for it.
#pragma once

#include <cstdint>

namespace ripwalk::cli {

// The least that the machine, the resource limits and the control groups leave.
uint64_t memory_room();

}  // namespace ripwalk::cli
