// What each part of an instruction's bytes says, for someone who is learning.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "x86/instruction.h"

namespace ripwalk::output {

struct FieldText {
  // prefix, REX, VEX, EVEX, XOP, opcode, ModRM, SIB, displacement or immediate
  std::string_view name;
  std::string meaning;  // a number's includes its role: constant, branch target or memory address
  std::string bits;     // "11 000 000", grouped as the CPU reads them; empty for longer numbers
  std::string bytes;    // "83"
};

// In order, and each byte in just one.
std::vector<FieldText> explain_encoding(const x86::Instruction& instruction);

}  // namespace ripwalk::output
