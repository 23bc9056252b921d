// Evaluates a breakpoint's condition, which GDB sends as bytecode ("Agent Expressions" in its
// manual). That spares a round trip for each hit at which it is false.
#pragma once

#include <optional>
#include <span>

#include "model/memory_reader.h"
#include "replay/protocol/register_file.h"

namespace ripwalk::replay {

// Nothing if it needs a value that is unknown, or is beyond this evaluator. GDB must then decide.
std::optional<uint64_t> evaluate(std::span<const uint8_t> code, const RegisterFile& file,
                                 const KnownRegisters& registers, const MemoryReader& memory);

}  // namespace ripwalk::replay
