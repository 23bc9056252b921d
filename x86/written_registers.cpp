#include <algorithm>

#include "x86/effects.h"

namespace ripwalk::x86 {
namespace {

// Kept sorted, since an instruction writes few registers.
class RegisterList {
 public:
  void add(Register reg) {
    if (list_.empty()) list_.reserve(4);
    const auto place = std::ranges::lower_bound(list_, reg);
    if (place == list_.end() || *place != reg) list_.insert(place, reg);
  }
  void add(Register first, size_t count) {
    for (size_t i = 0; i < count; ++i) add(first + i);
  }
  std::vector<Register> take() { return std::move(list_); }

 private:
  std::vector<Register> list_;
};

// Intel SDM volume 2, "Exception Classifications": these are the types with SIMD exceptions.
bool raises_simd_exceptions(const Decoded& decoded) {
  switch (decoded.meta.exception_class) {
    case ZYDIS_EXCEPTION_CLASS_SSE2:
    case ZYDIS_EXCEPTION_CLASS_SSE3:
    case ZYDIS_EXCEPTION_CLASS_AVX2:
    case ZYDIS_EXCEPTION_CLASS_AVX3:
    case ZYDIS_EXCEPTION_CLASS_AVX11:
    case ZYDIS_EXCEPTION_CLASS_E2:
    case ZYDIS_EXCEPTION_CLASS_E2NF:
    case ZYDIS_EXCEPTION_CLASS_E3:
    case ZYDIS_EXCEPTION_CLASS_E3NF:
    case ZYDIS_EXCEPTION_CLASS_E11:
    case ZYDIS_EXCEPTION_CLASS_E11NF: return true;
    default: break;
  }
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_CVTPI2PS:
    case ZYDIS_MNEMONIC_CVTPS2PI:
    case ZYDIS_MNEMONIC_CVTTPS2PI:
    case ZYDIS_MNEMONIC_CVTPD2PI:
    case ZYDIS_MNEMONIC_CVTTPD2PI: return true;
    default: return false;
  }
}

void add_operands(const Decoded& decoded, RegisterList& written) {
  for (const ZydisDecodedOperand& operand : decoded.operands()) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && decoded.is_string())
      written.add(*full_register(operand.mem.base));
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER ||
        !(operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
      continue;
    const std::optional<Register> reg = full_register(operand.reg.value);
    if (!reg) continue;
    written.add(*reg);
    if (reg == Register::fs) written.add(Register::fs_base);
    if (reg == Register::gs) written.add(Register::gs_base);
  }
}

void add_unlisted(const Decoded& decoded, RegisterList& written) {
  const size_t legacy_vectors = decoded.is_64_bit() ? 16 : 8;
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_XRSTOR:
    case ZYDIS_MNEMONIC_XRSTOR64:
      written.add(Register::k0, 8);
      if (decoded.is_64_bit()) written.add(Register::vector0 + 16, 16);
      [[fallthrough]];
    case ZYDIS_MNEMONIC_FXRSTOR:
    case ZYDIS_MNEMONIC_FXRSTOR64:
      written.add(Register::mxcsr);
      written.add(Register::fctrl);
      [[fallthrough]];
    case ZYDIS_MNEMONIC_VZEROUPPER:
    case ZYDIS_MNEMONIC_VZEROALL: return written.add(Register::vector0, legacy_vectors);
    case ZYDIS_MNEMONIC_FLDCW:
    case ZYDIS_MNEMONIC_FLDENV:
    case ZYDIS_MNEMONIC_FNSTENV:  // it masks all exceptions
    case ZYDIS_MNEMONIC_FNINIT:
    case ZYDIS_MNEMONIC_FNSAVE:
    case ZYDIS_MNEMONIC_FRSTOR: return written.add(Register::fctrl);
    case ZYDIS_MNEMONIC_WRFSBASE: return written.add(Register::fs_base);
    case ZYDIS_MNEMONIC_WRGSBASE: return written.add(Register::gs_base);
    case ZYDIS_MNEMONIC_VP2INTERSECTD:
    case ZYDIS_MNEMONIC_VP2INTERSECTQ:
      return written.add(Register::k0 + (decoded.raw.modrm.reg & 6), 2);
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
      if (decoded.is_64_bit()) written.add(Register::ss);
      return written.add(Register::cs);
    default:
      if (decoded.is_far()) written.add(Register::cs);
  }
}

bool moves_x87_top(const Decoded& decoded) {
  switch (decoded.mnemonic) {
      // clang-format off
    case ZYDIS_MNEMONIC_FLD: case ZYDIS_MNEMONIC_FILD: case ZYDIS_MNEMONIC_FBLD:
    case ZYDIS_MNEMONIC_FLD1: case ZYDIS_MNEMONIC_FLDZ: case ZYDIS_MNEMONIC_FLDPI:
    case ZYDIS_MNEMONIC_FLDL2E: case ZYDIS_MNEMONIC_FLDL2T: case ZYDIS_MNEMONIC_FLDLG2:
    case ZYDIS_MNEMONIC_FLDLN2: case ZYDIS_MNEMONIC_FSTP: case ZYDIS_MNEMONIC_FSTPNCE:
    case ZYDIS_MNEMONIC_FISTP: case ZYDIS_MNEMONIC_FISTTP: case ZYDIS_MNEMONIC_FBSTP:
    case ZYDIS_MNEMONIC_FADDP: case ZYDIS_MNEMONIC_FMULP: case ZYDIS_MNEMONIC_FSUBP:
    case ZYDIS_MNEMONIC_FSUBRP: case ZYDIS_MNEMONIC_FDIVP: case ZYDIS_MNEMONIC_FDIVRP:
    case ZYDIS_MNEMONIC_FCOMP: case ZYDIS_MNEMONIC_FCOMPP: case ZYDIS_MNEMONIC_FCOMIP:
    case ZYDIS_MNEMONIC_FUCOMP: case ZYDIS_MNEMONIC_FUCOMPP: case ZYDIS_MNEMONIC_FUCOMIP:
    case ZYDIS_MNEMONIC_FICOMP: case ZYDIS_MNEMONIC_FPTAN: case ZYDIS_MNEMONIC_FPATAN:
    case ZYDIS_MNEMONIC_FSINCOS: case ZYDIS_MNEMONIC_FXTRACT: case ZYDIS_MNEMONIC_FYL2X:
    case ZYDIS_MNEMONIC_FYL2XP1: case ZYDIS_MNEMONIC_FINCSTP: case ZYDIS_MNEMONIC_FDECSTP:
    case ZYDIS_MNEMONIC_FFREEP: case ZYDIS_MNEMONIC_FNINIT: case ZYDIS_MNEMONIC_FNSAVE:
    case ZYDIS_MNEMONIC_FRSTOR: case ZYDIS_MNEMONIC_FLDENV: case ZYDIS_MNEMONIC_FXRSTOR:
    case ZYDIS_MNEMONIC_FXRSTOR64: case ZYDIS_MNEMONIC_XRSTOR: case ZYDIS_MNEMONIC_XRSTOR64:
    case ZYDIS_MNEMONIC_EMMS: case ZYDIS_MNEMONIC_FEMMS:
      // clang-format on
      return true;
    default:
      // Any use of an MMX register sets the top to 0.
      return std::ranges::any_of(decoded.visible(), [](const ZydisDecodedOperand& operand) {
        return is_class(operand, ZYDIS_REGCLASS_MMX);
      });
  }
}

}  // namespace

bool is_system_call(const Decoded& decoded) {
  return decoded.meta.category == ZYDIS_CATEGORY_SYSCALL ||
         (decoded.mnemonic == ZYDIS_MNEMONIC_INT && decoded.raw.imm[0].value.u == 0x80);
}

std::vector<Register> written_registers(const Decoded& decoded) {
  // What the CPU changes on its way into the kernel is put back before the program goes on.
  if (decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL) {
    if (decoded.is_64_bit()) return {Register::rax, Register::rcx, Register::r11};
    return {Register::rax, Register::rcx};
  }
  if (is_system_call(decoded)) return {Register::rax};
  if (decoded.meta.category == ZYDIS_CATEGORY_INTERRUPT) return {};
  if (decoded.mnemonic == ZYDIS_MNEMONIC_FNSTCW) return {};
  if (decoded.mnemonic == ZYDIS_MNEMONIC_FNSTSW)
    return decoded.first_memory() ? std::vector<Register>{} : std::vector{Register::rax};

  RegisterList written;
  add_operands(decoded, written);
  add_unlisted(decoded, written);
  if (raises_simd_exceptions(decoded)) written.add(Register::mxcsr);
  if (moves_x87_top(decoded)) {
    written.add(Register::fstat);
    written.add(Register::st0, 8);
  }
  return written.take();
}

}  // namespace ripwalk::x86
