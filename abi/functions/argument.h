// Makes a call's argument from the register or stack slot that holds it.
#pragma once

#include "model/call.h"
#include "model/memory_reader.h"

namespace ripwalk::abi {

// Clears the bits that aren't part of the type.
Argument make_argument(ArgumentType type, uint64_t raw);
// The same, with up to `max_text` bytes of a string.
Argument read_argument(ArgumentType type, uint64_t raw, const MemoryReader& memory,
                       size_t max_text);

}  // namespace ripwalk::abi
