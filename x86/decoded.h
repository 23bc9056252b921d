// An instruction as Zydis sees it. For the .cpp files of this layer only.
#pragma once

#include <Zydis/Zydis.h>

#include <optional>
#include <span>
#include <string_view>

#include "x86/bits.h"
#include "x86/instruction.h"

namespace ripwalk::x86 {

struct Decoded : ZydisDecodedInstruction {
  ZydisDecodedOperand operand[ZYDIS_MAX_OPERAND_COUNT];

  // False if the bytes are no instruction.
  bool read(std::span<const uint8_t> bytes, Architecture architecture);
  static Decoded of(const Instruction& instruction);

  std::span<const ZydisDecodedOperand> operands() const { return {operand, operand_count}; }
  std::span<const ZydisDecodedOperand> visible() const { return {operand, operand_count_visible}; }
  const ZydisDecodedOperand* first_memory() const;

  bool has(ZydisInstructionAttributes any_of) const { return (attributes & any_of) != 0; }
  bool is_64_bit() const { return machine_mode == ZYDIS_MACHINE_MODE_LONG_64; }
  bool is_far() const { return meta.branch_type == ZYDIS_BRANCH_TYPE_FAR; }
  bool is_string() const {
    return meta.category == ZYDIS_CATEGORY_STRINGOP || meta.category == ZYDIS_CATEGORY_IOSTRINGOP;
  }
  bool is_x87() const {
    return opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && opcode >= 0xd8 && opcode <= 0xdf;
  }
  bool is_masked() const { return avx.mask.reg > ZYDIS_REGISTER_K0; }
  // The {k1} of an EVEX instruction, which Zydis lists even where it is k0, "no mask".
  static bool is_write_mask(const ZydisDecodedOperand& candidate) {
    return candidate.encoding == ZYDIS_OPERAND_ENCODING_MASK;
  }
};

// rax for al; st3 for mm3. Nothing for rip and the registers that a trace doesn't follow.
std::optional<Register> full_register(ZydisRegister reg);
std::string_view name_of(ZydisRegister reg);
inline bool is_class(const ZydisDecodedOperand& operand, ZydisRegisterClass kind) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
         ZydisRegisterGetClass(operand.reg.value) == kind;
}

}  // namespace ripwalk::x86
