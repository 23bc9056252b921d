// An instruction's bytes taken apart, with what each part says.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "x86/instruction.h"

namespace ripwalk::x86 {

struct EncodingField {
  std::string_view
      name;  // prefix, REX, VEX, EVEX, XOP, opcode, ModRM, SIB, displacement, immediate
  uint8_t offset = 0;
  uint8_t size = 0;
  std::string bits;     // "11 000 000", grouped as the CPU reads them; empty for longer numbers
  std::string meaning;  // a number's includes its role: constant, branch target or memory address
};

// In order, and each byte in just one.
std::vector<EncodingField> take_apart(const Instruction& instruction);

}  // namespace ripwalk::x86
