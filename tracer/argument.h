// Makes a call's argument from the register or stack slot that holds it.
#pragma once

#include "model/call.h"
#include "model/memory_reader.h"

namespace ripwalk::tracer {

// Clears the bits that aren't part of the type. For a string it reads up to `max_text` bytes.
Argument read_argument(ArgumentType type, uint64_t raw, const MemoryReader& memory,
                       size_t max_text);

}  // namespace ripwalk::tracer
