// An instruction's text, spelled as objdump spells it but with single spaces and no symbols.
#pragma once

#include <string>
#include <vector>

#include "x86/instruction.h"

namespace ripwalk::x86 {

// "mov DWORD PTR [rbp-0x8],0x5" or "movl $0x5,-0x8(%rbp)"; a branch is "call 0x401106" in both.
std::string format(const Instruction& instruction, Syntax syntax);

// The same text in pieces, for views that align it or talk about one operand.
struct InstructionText {
  std::string mnemonic;               // with its prefixes
  std::vector<std::string> operands;  // in the order of the syntax
};
InstructionText format_pieces(const Instruction& instruction, Syntax syntax);

}  // namespace ripwalk::x86
