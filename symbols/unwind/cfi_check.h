// Checks call frame information before libdw runs it, since libdw makes room for the highest
// register that it names, up to 2 GiB.
#pragma once

#include "symbols/byte_cursor.h"

namespace ripwalk::symbols {

// Whether the instructions of a CIE or FDE are well formed and name only registers that exist.
bool is_sound_cfi(ByteCursor instructions);

}  // namespace ripwalk::symbols
