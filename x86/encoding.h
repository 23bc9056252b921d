// An instruction's bytes taken apart into fields, with what they select.
#pragma once

#include <string_view>
#include <vector>

#include "x86/instruction.h"

namespace ripwalk::x86 {

struct EncodingField {
  // clang-format off
  enum class Kind : uint8_t {
    lock, operand_size, address_size, fs_segment, gs_segment, no_track, repeat, opcode_prefix,
    idle_prefix,
    rex,
    vector_start, vector_map, vector_operand, vector_mask,  // the bytes of VEX, EVEX and XOP
    escape, opcode, conditional_opcode, modrm, sib,
    displacement, branch_offset, register_immediate, signed_immediate, unsigned_immediate,
  };
  // clang-format on

  Kind kind = Kind::opcode;
  uint8_t offset = 0;
  uint8_t size = 0;
  int64_t value = 0;  // the byte, or a displacement or immediate as it is encoded
  // What it names: the opcode's low bits, ModRM.reg, vvvv, the mask or an immediate's high bits.
  std::string_view reg;
};

// Registers are empty where there is none.
struct Encoding {
  std::vector<EncodingField> fields;  // in order, and each byte in just one
  std::string_view vector_form;       // VEX, EVEX or XOP
  uint32_t vector_prefix_size = 0;
  uint32_t vector_bits = 0;
  uint32_t operand_bits = 0;

  enum class Rm : uint8_t { unused, reg, memory };
  Rm rm = Rm::unused;
  std::string_view rm_register;

  // Of the memory operand.
  std::string_view base;
  std::string_view index;
  int64_t displacement = 0;  // EVEX scales the encoded one
  uint32_t displacement_size = 0;
  bool has_sib = false;
  bool is_accessed = false;  // not so for lea
};

Encoding take_apart(const Instruction& instruction);

}  // namespace ripwalk::x86
