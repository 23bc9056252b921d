// A thread's registers, as far as a trace tells them.
#pragma once

#include "model/registers.h"

namespace ripwalk::analysis {

struct KnownRegisters : RegisterSubset {
  bool has_rip = false;
};

}  // namespace ripwalk::analysis
