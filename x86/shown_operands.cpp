#include "x86/shown_operands.h"

#include "x86/mnemonic.h"

namespace ripwalk::x86 {
namespace {

constexpr ZydisDecodedOperand ax = {
    .size = 16, .type = ZYDIS_OPERAND_TYPE_REGISTER, .reg = {ZYDIS_REGISTER_AX}};

// x87 arithmetic names st0; a comparison that sets no flags doesn't.
bool hides_st0(const Decoded& decoded) {
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_FCOM:
    case ZYDIS_MNEMONIC_FCOMP:
    case ZYDIS_MNEMONIC_FUCOM:
    case ZYDIS_MNEMONIC_FUCOMP: return true;
    default: return decoded.is_x87() && decoded.raw.modrm.mod != 3;
  }
}

bool is_left_out(const Decoded& decoded, const ZydisDecodedOperand& operand, Syntax syntax) {
  if (Decoded::is_write_mask(operand)) return true;
  if (decoded.meta.category == ZYDIS_CATEGORY_WIDENOP) return operand.id > 0;
  if (decoded.mnemonic == ZYDIS_MNEMONIC_CLZERO) return true;
  const bool is_implied = operand.visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT;
  if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE)  // implied: the 1 of a shift
    return is_implied ? syntax == Syntax::att : has_named_immediate(decoded);
  return is_implied && is_class(operand, ZYDIS_REGCLASS_X87) && hides_st0(decoded);
}

}  // namespace

ShownOperands::ShownOperands(const Decoded& decoded, Syntax syntax) {
  if (is_two_byte_nop(decoded)) {
    add(ax);
    add(ax);
  } else if (decoded.is_string()) {
    add(decoded.operand[0]);
    add(decoded.operand[1]);
  } else if (decoded.mnemonic == ZYDIS_MNEMONIC_XLAT) {
    add(decoded.operand[0]);
  } else {
    for (const ZydisDecodedOperand& operand : decoded.operands()) {
      // The mask of blendvps and its kin, and the constants of sha256rnds2.
      const bool is_xmm0 = operand.id == 2 && is_class(operand, ZYDIS_REGCLASS_XMM) &&
                           decoded.opcode_map == ZYDIS_OPCODE_MAP_0F38;
      if ((operand.id < decoded.operand_count_visible || is_xmm0) &&
          !is_left_out(decoded, operand, syntax))
        add(operand);
    }
  }
}

}  // namespace ripwalk::x86
