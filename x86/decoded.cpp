#include "x86/decoded.h"

#include <algorithm>

#include "model/error.h"

namespace ripwalk::x86 {
namespace {

ZydisDecoder make_decoder(ZydisMachineMode mode, ZydisStackWidth stack_width) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, mode, stack_width);
  return decoder;
}

std::optional<Register> find_full_register(ZydisRegister reg) {
  const auto number = static_cast<uint8_t>(ZydisRegisterGetId(reg));
  switch (ZydisRegisterGetClass(reg)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
      return Register::rax + (ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) -
                              ZYDIS_REGISTER_RAX);
    case ZYDIS_REGCLASS_X87:
    case ZYDIS_REGCLASS_MMX: return Register::st0 + number;
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM: return Register::vector0 + number;
    case ZYDIS_REGCLASS_MASK: return Register::k0 + number;
    case ZYDIS_REGCLASS_SEGMENT: return Register::es + number;
    case ZYDIS_REGCLASS_FLAGS: return Register::rflags;
    default: break;
  }
  switch (reg) {
    case ZYDIS_REGISTER_MXCSR: return Register::mxcsr;
    case ZYDIS_REGISTER_X87CONTROL: return Register::fctrl;
    case ZYDIS_REGISTER_X87STATUS: return Register::fstat;
    default: return std::nullopt;
  }
}

// Faults of Zydis 4.0, found by tests/x86/real_cpu_test.cpp and format_test.cpp.
void correct(Decoded& decoded) {
  static constexpr ZydisAccessedFlags vector_test = {
      .modified = flag::zero | flag::carry,
      .set_0 = flag::overflow | flag::sign | flag::adjust | flag::parity};
  if (decoded.mnemonic == ZYDIS_MNEMONIC_VPTEST || decoded.mnemonic == ZYDIS_MNEMONIC_VTESTPS ||
      decoded.mnemonic == ZYDIS_MNEMONIC_VTESTPD)
    decoded.cpu_flags = &vector_test;

  // These change a bit field of their destination, but are said only to write it.
  if (decoded.mnemonic == ZYDIS_MNEMONIC_EXTRQ || decoded.mnemonic == ZYDIS_MNEMONIC_INSERTQ)
    decoded.operand[0].actions |= ZYDIS_OPERAND_ACTION_READ;

  // With a 67 prefix, REX.B turns "no base" into r13d and loses the displacement.
  const bool has_no_base =
      decoded.has(ZYDIS_ATTRIB_HAS_SIB) && decoded.raw.modrm.mod == 0 && decoded.raw.sib.base == 5;
  for (ZydisDecodedOperand& operand : std::span(decoded.operand, decoded.operand_count)) {
    if (has_no_base && operand.type == ZYDIS_OPERAND_TYPE_MEMORY &&
        operand.encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM) {
      operand.mem.base = ZYDIS_REGISTER_NONE;
      operand.mem.disp = {ZYAN_TRUE, decoded.raw.disp.value};
    }
    // cmc and adcx are said only to read the flags.
    if (is_class(operand, ZYDIS_REGCLASS_FLAGS) && decoded.cpu_flags->modified &&
        !(operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
      operand.actions |= ZYDIS_OPERAND_ACTION_WRITE;
  }
}

const ZydisDecoder& decoder_for(Architecture architecture) {
  static const ZydisDecoder wide = make_decoder(ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  static const ZydisDecoder narrow =
      make_decoder(ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32);
  return architecture == Architecture::x86_64 ? wide : narrow;
}

}  // namespace

bool Decoded::read(std::span<const uint8_t> bytes, Architecture architecture) {
  const ZydisDecoder& decoder = decoder_for(architecture);
  ZydisDecoderContext context;
  if (!ZYAN_SUCCESS(
          ZydisDecoderDecodeInstruction(&decoder, &context, bytes.data(), bytes.size(), this)))
    return false;
  // Zydis also knows the Xeon Phi's own encoding, which no x86-64 CPU runs.
  if (encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX ||
      !ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, this, operand, operand_count)))
    return false;
  // Zydis leaves the rest alone; a look at a missing operand must find it unused.
  std::fill(operand + operand_count, std::end(operand), ZydisDecodedOperand{});
  correct(*this);
  return true;
}

Decoded Decoded::of(const Instruction& instruction) {
  Decoded decoded;
  require(decoded.read(instruction.bytes.span(), instruction.architecture),
          "an instruction's bytes decode");
  return decoded;
}

const ZydisDecodedOperand* Decoded::first_memory() const {
  for (const ZydisDecodedOperand& candidate : operands())
    if (candidate.type == ZYDIS_OPERAND_TYPE_MEMORY) return &candidate;
  return nullptr;
}

std::optional<Register> full_register(ZydisRegister reg) {
  static const auto table = [] {
    std::array<std::optional<Register>, ZYDIS_REGISTER_MAX_VALUE + 1> all;
    for (size_t i = 0; i < all.size(); ++i) all[i] = find_full_register(ZydisRegister(i));
    return all;
  }();
  return table[reg];
}

std::string_view name_of(ZydisRegister reg) {
  const ZydisShortString* const name = ZydisRegisterGetStringWrapped(reg);
  return {name->data, name->size};
}

}  // namespace ripwalk::x86
