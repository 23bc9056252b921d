// A thread's registers, as far as a trace tells them.
#pragma once

#include "model/registers.h"

namespace ripwalk::replay {

struct KnownRegisters : RegisterSubset {
  bool has_rip = false;
};

}  // namespace ripwalk::replay
