// Reads the shapes of a stopped thread's AMX tiles.
#pragma once

#include <array>
#include <cstdint>

#include "attach/tracee.h"

namespace ripwalk::attach {

// In the form that ldtilecfg takes. All zeros if there are no tiles.
std::array<uint8_t, 64> tile_config_of(const Tracee& tracee);

}  // namespace ripwalk::attach
