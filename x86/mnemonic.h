// Mnemonics as objdump spells them. For the .cpp files of this layer only.
#pragma once

#include <string>
#include <string_view>

#include "x86/decoded.h"

namespace ripwalk::x86 {

std::string_view intel_mnemonic(const Decoded& decoded);
void append_att_mnemonic(const Decoded& decoded, std::string& text);

// The last operand is part of the mnemonic: cmpltsd is cmpsd with 1.
bool has_named_immediate(const Decoded& decoded);
// A narrowing conversion into an xmm register, or a test into a mask, takes sources of any width.
bool hides_source_size(const Decoded& decoded, const ZydisDecodedOperand& memory);
// 66 90, which objdump reads as xchg ax,ax.
inline bool is_two_byte_nop(const Decoded& decoded) {
  return decoded.meta.category == ZYDIS_CATEGORY_NOP && decoded.operand_width == 16;
}

}  // namespace ripwalk::x86
