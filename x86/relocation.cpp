#include "x86/relocation.h"

#include "x86/decoded.h"

namespace ripwalk::x86 {
namespace {

bool is_rip(ZydisRegister reg) { return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_IP; }

// AMD and Intel disagree on what an operand-size prefix does to a branch.
bool is_narrow_branch(const Decoded& decoded) {
  return decoded.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE &&
         decoded.has(ZYDIS_ATTRIB_HAS_OPERANDSIZE) && !decoded.raw.rex.W;
}

bool is_movable(const Decoded& decoded) {
  if (!decoded.is_64_bit() || decoded.is_far() || is_narrow_branch(decoded)) return false;
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_RDTSC:
    case ZYDIS_MNEMONIC_RDTSCP: return true;
    case ZYDIS_MNEMONIC_FNSTENV:
    case ZYDIS_MNEMONIC_FNSAVE:
    case ZYDIS_MNEMONIC_FXSAVE:
    case ZYDIS_MNEMONIC_FXSAVE64:
    case ZYDIS_MNEMONIC_WRPKRU:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2: return false;
    default: break;
  }
  switch (decoded.meta.category) {
    case ZYDIS_CATEGORY_AMX_TILE:
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_IOSTRINGOP:
    case ZYDIS_CATEGORY_PADLOCK:
    case ZYDIS_CATEGORY_SGX:
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSRET:
    case ZYDIS_CATEGORY_SYSTEM:
    case ZYDIS_CATEGORY_UINTR:
    case ZYDIS_CATEGORY_VTX:
    case ZYDIS_CATEGORY_XSAVE:
    case ZYDIS_CATEGORY_XSAVEOPT: return false;
    default:
      return !decoded.has(ZYDIS_ATTRIB_IS_PRIVILEGED) && decoded.meta.isa_ext != ZYDIS_ISA_EXT_RTM;
  }
}

uint16_t bit_of(ZydisRegister reg) {
  const std::optional<Register> full = full_register(reg);
  return full && is_general(*full) ? 1U << index_of(*full) : 0;
}

}  // namespace

std::optional<Relocation> relocation_of(const Instruction& instruction) {
  const Decoded decoded = Decoded::of(instruction);
  if (!is_movable(decoded)) return std::nullopt;
  Relocation relocation{.is_x87 = decoded.is_x87(),
                        .is_call = decoded.mnemonic == ZYDIS_MNEMONIC_CALL};
  for (const ZydisDecodedOperand& operand : decoded.operands()) {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER)
      relocation.general_registers |= bit_of(operand.reg.value);
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
    relocation.general_registers |= bit_of(operand.mem.base) | bit_of(operand.mem.index);
    relocation.rip_relative |= is_rip(operand.mem.base);
  }
  // No base is harder to encode than r12, which needs a prefix and an index byte.
  if (relocation.rip_relative && instruction.flow == Flow::next &&
      !rebase(instruction, Register::r12))
    return std::nullopt;
  if (instruction.flow == Flow::ret)
    relocation.popped = 8 + static_cast<uint16_t>(decoded.raw.imm[0].value.u);
  else if (instruction.flow >= Flow::indirect_jump &&
           decoded.operand[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
    relocation.target_register = full_register(decoded.operand[0].reg.value);
  return relocation;
}

std::optional<InstructionBytes> rebase(const Instruction& instruction, Register base) {
  const Decoded decoded = Decoded::of(instruction);
  ZydisEncoderRequest request;
  if (!ZYAN_SUCCESS(ZydisEncoderDecodedInstructionToEncoderRequest(
          &decoded, decoded.operand, decoded.operand_count_visible, &request)))
    return std::nullopt;
  request.address_size_hint = ZYDIS_ADDRESS_SIZE_HINT_NONE;
  for (ZydisEncoderOperand& operand : std::span(request.operands, request.operand_count)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || !is_rip(operand.mem.base)) continue;
    operand.mem.base = ZydisRegister(ZYDIS_REGISTER_RAX + index_of(base));
    operand.mem.displacement = 0;
  }
  InstructionBytes bytes;
  ZyanUSize size = bytes.data.size();
  if (!ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, bytes.data.data(), &size)))
    return std::nullopt;
  bytes.size = static_cast<uint8_t>(size);
  return bytes;
}

uint16_t x87_opcode(const Instruction& instruction) {
  const Decoded decoded = Decoded::of(instruction);
  return (decoded.opcode & 7) << 8 | instruction.bytes.data[decoded.raw.modrm.offset];
}

}  // namespace ripwalk::x86
