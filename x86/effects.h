// The registers and memory that an instruction really touches: Zydis' operands, with corrections.
// For the .cpp files of this layer only.
#pragma once

#include <vector>

#include "x86/decoded.h"

namespace ripwalk::x86 {

std::vector<Register> written_registers(const Decoded& decoded);
std::vector<MemoryOperand> memory_operands(const Decoded& decoded, Address next_rip);

bool moves_tile(const Decoded& decoded);
// False for the operand of a nop, a prefetch or a cache flush, and for that of lea.
bool accesses_memory(const Decoded& decoded, const ZydisDecodedOperand& operand);
bool is_system_call(const Decoded& decoded);
// xsave and its kin, fxsave and fnsave.
inline bool saves_registers(std::string_view mnemonic) {
  return mnemonic.find("save") != std::string_view::npos;
}

}  // namespace ripwalk::x86
