#include "x86/operands.h"

#include <algorithm>
#include <array>

#include "x86/effects.h"
#include "x86/mnemonic.h"
#include "x86/shown_operands.h"

namespace ripwalk::x86 {
namespace {

constexpr uint32_t program_flags = flag::carry | flag::parity | flag::adjust | flag::zero |
                                   flag::sign | flag::direction | flag::overflow;

std::optional<RegisterPart> part_of(ZydisRegister reg) {
  const std::optional<Register> full = full_register(reg);
  if (!full) return std::nullopt;
  const bool is_high_byte = reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
  const uint32_t size = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg) / 8;
  return RegisterPart{*full, is_high_byte, static_cast<uint8_t>(size ? size : 8), name_of(reg)};
}

bool is_floating(ZydisElementType type) {
  return type >= ZYDIS_ELEMENT_TYPE_FLOAT16 && type <= ZYDIS_ELEMENT_TYPE_FLOAT80;
}

// These replace part of a register. Zydis 4.1 says that they read it, because they keep the rest.
bool only_replaces(ZydisMnemonic mnemonic) {
  constexpr std::array mnemonics = {
      ZYDIS_MNEMONIC_MOVHLPS, ZYDIS_MNEMONIC_MOVLHPS, ZYDIS_MNEMONIC_MOVHPS,
      ZYDIS_MNEMONIC_MOVLPS,  ZYDIS_MNEMONIC_MOVHPD,  ZYDIS_MNEMONIC_MOVLPD,
      ZYDIS_MNEMONIC_ROUNDSS, ZYDIS_MNEMONIC_ROUNDSD, ZYDIS_MNEMONIC_SQRTSS,
      ZYDIS_MNEMONIC_SQRTSD,  ZYDIS_MNEMONIC_RSQRTSS, ZYDIS_MNEMONIC_RCPSS};
  return std::ranges::count(mnemonics, mnemonic) > 0;
}

// Nothing for rip, the flags and other registers that are no data.
std::optional<Operand> convert(const Instruction& instruction, const Decoded& decoded,
                               const ZydisDecodedOperand& listed) {
  Operand operand{.read = (listed.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0,
                  .written = (listed.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0,
                  .floating = is_floating(listed.element_type),
                  .element_size = static_cast<uint16_t>(listed.element_size / 8),
                  .size = static_cast<uint16_t>(listed.size / 8)};
  if (operand.written && only_replaces(decoded.mnemonic)) operand.read = false;
  if (listed.type == ZYDIS_OPERAND_TYPE_REGISTER) {
    const std::optional<RegisterPart> part = part_of(listed.reg.value);
    if (!part || part->reg == Register::rflags || part->reg == Register::fstat ||
        Decoded::is_write_mask(listed))
      return std::nullopt;
    operand.part = *part;
  } else if (listed.type == ZYDIS_OPERAND_TYPE_MEMORY) {
    operand.kind =
        accesses_memory(decoded, listed) ? Operand::Kind::memory : Operand::Kind::address;
    operand.base = part_of(listed.mem.base);
    operand.index = part_of(listed.mem.index);
    operand.scale = std::max<uint8_t>(listed.mem.scale, 1);
    const bool is_relative = ZydisRegisterGetClass(listed.mem.base) == ZYDIS_REGCLASS_IP;
    operand.value = is_relative ? instruction.target->value : listed.mem.disp.value;
  } else if (listed.type == ZYDIS_OPERAND_TYPE_POINTER || listed.imm.is_relative) {
    operand.kind = Operand::Kind::target;
    operand.value = instruction.target ? instruction.target->value : listed.ptr.offset;
  } else {
    operand.kind = Operand::Kind::immediate;
    if (listed.imm.is_signed) operand.size = decoded.operand_width / 8;
    operand.value = truncate(listed.imm.value.u, operand.size);
  }
  return operand;
}

void add_operands(const Instruction& instruction, const Decoded& decoded,
                  std::vector<Operand>& operands) {
  const ShownOperands shown(decoded, Syntax::intel);
  for (const ZydisDecodedOperand* listed : shown) {
    if (std::optional<Operand> operand = convert(instruction, decoded, *listed)) {
      operand->visible = true;
      operands.push_back(*operand);
    }
  }
  if (decoded.mnemonic == ZYDIS_MNEMONIC_NOP || is_system_call(decoded)) return;
  for (const ZydisDecodedOperand& listed : decoded.operands())
    if (std::ranges::find(shown, &listed) == shown.end())
      if (const std::optional<Operand> operand = convert(instruction, decoded, listed))
        operands.push_back(*operand);
}

void name_registers(const Decoded& decoded, std::vector<std::string_view>& names) {
  names.clear();
  for (const ZydisDecodedOperand* operand : ShownOperands(decoded, Syntax::intel)) {
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) names.push_back(name_of(operand->reg.value));
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
    for (const ZydisRegister reg : {operand->mem.base, operand->mem.index})
      if (reg) names.push_back(name_of(reg));
  }
  if (decoded.is_masked()) names.push_back(name_of(decoded.avx.mask.reg));
}

bool is_pointer_step(const Instruction& instruction, const Decoded& decoded, Register reg) {
  if (decoded.is_string()) return reg != Register::rax && reg != Register::rdx;
  const ZydisDecodedOperand& first = decoded.operand[0];
  const bool is_named = decoded.operand_count_visible > 0 &&
                        first.type == ZYDIS_OPERAND_TYPE_REGISTER &&
                        full_register(first.reg.value) == Register::rsp;
  return reg == Register::rsp && !is_named && decoded.mnemonic != ZYDIS_MNEMONIC_LEAVE &&
         decoded.mnemonic != ZYDIS_MNEMONIC_ENTER &&
         std::ranges::any_of(instruction.memory, &MemoryOperand::implicit_stack);
}

// The result doesn't depend on the sources: `xor eax,eax`, `and eax,0`, `or eax,-1`.
bool is_constant(const Decoded& decoded, std::span<const Operand> operands) {
  std::string_view name = intel_mnemonic(decoded);
  if (name == "and" || name == "or")
    return operands[1].kind == Operand::Kind::immediate &&
           operands[1].value == (name == "and" ? 0 : low_bits(8 * operands[0].size));
  if (name.starts_with('v') || name.starts_with('k')) name.remove_prefix(1);
  constexpr std::array stems = {"xor", "xnor", "pxor", "psub", "andn", "pandn", "pcmpeq", "pcmpgt"};
  if (name != "sub" && name != "sbb" &&
      std::ranges::none_of(stems, [&](const char* stem) { return name.starts_with(stem); }))
    return false;
  const size_t count = std::ranges::count_if(operands, &Operand::visible);
  if (count < 2 || decoded.is_masked()) return false;
  const Operand& left = operands[count - 2];
  const Operand& right = operands[count - 1];
  return left.kind == Operand::Kind::reg && right.kind == Operand::Kind::reg &&
         left.part.name == right.part.name;
}

bool is_copy(const Decoded& decoded, const Semantics& semantics) {
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_CBW:
    case ZYDIS_MNEMONIC_CWDE:
    case ZYDIS_MNEMONIC_CDQE:
    case ZYDIS_MNEMONIC_LDDQU:
    case ZYDIS_MNEMONIC_VLDDQU: return true;
    default: break;
  }
  const std::string_view name = intel_mnemonic(decoded);
  if (decoded.is_string()) return name == "movs" || name == "stos" || name == "lods";
  const bool moves =
      name.starts_with("mov") || name.starts_with("vmov") || name.starts_with("kmov");
  constexpr std::array reshaping = {"msk", "dup", "movbe", "movdir64b"};
  return moves && std::ranges::count_if(semantics.operands, &Operand::visible) == 2 &&
         std::ranges::none_of(reshaping, [&](const char* piece) {
           return name.find(piece) != std::string_view::npos;
         });
}

// The bytes of an xmm register that an instruction uses: the low 8 in addsd.
RegisterPart used_part(const Decoded& decoded, const Operand& operand) {
  RegisterPart part = operand.part;
  const std::string_view name = intel_mnemonic(decoded);
  if (part.size != 16 || name.find("unpck") != std::string_view::npos ||
      decoded.meta.isa_ext == ZYDIS_ISA_EXT_SSE4A)
    return part;
  if (name.find("movh") == std::string_view::npos && name.find("movl") == std::string_view::npos) {
    part.size = std::min<uint16_t>(part.size, operand.size);
  } else if (decoded.operand_count_visible == 2) {
    // These move one half. In movhlps and movlhps, the first letter is the source's.
    const bool is_high = name.ends_with("hlps")   ? !operand.written
                         : name.ends_with("lhps") ? operand.written
                                                  : name.find("movh") != std::string_view::npos;
    part.offset = is_high ? 8 : 0;
    part.size = 8;
  }
  return part;
}

// The registers that an instruction reads without naming them.
void add_unlisted_inputs(const Decoded& decoded, std::vector<RegisterPart>& inputs) {
  const auto add = [&](Register first, Register end) {
    for (Register reg = first; reg != end; reg = reg + 1) inputs.push_back(whole_part(reg));
  };
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_RDFSBASE: return inputs.push_back(whole_part(Register::fs_base));
    case ZYDIS_MNEMONIC_RDGSBASE: return inputs.push_back(whole_part(Register::gs_base));
    case ZYDIS_MNEMONIC_FNSTSW: return inputs.push_back(whole_part(Register::fstat));
    case ZYDIS_MNEMONIC_FNSTCW: return inputs.push_back(whole_part(Register::fctrl));
    case ZYDIS_MNEMONIC_FNSTENV:  // its tag word tells what kind of number each register holds
    case ZYDIS_MNEMONIC_FNSAVE:
      add(Register::fctrl, Register::k0);
      return add(Register::st0, Register::vector0);
    default:
      if (saves_registers(intel_mnemonic(decoded))) add(Register::mxcsr, Register::end);
  }
}

void add_inputs(const Instruction& instruction, const Decoded& decoded, Semantics& semantics) {
  if (decoded.mnemonic == ZYDIS_MNEMONIC_NOP) return;
  for (const Operand& operand : semantics.operands) {
    auto& inputs =
        decoded.mnemonic == ZYDIS_MNEMONIC_LEA ? semantics.value_inputs : semantics.address_inputs;
    if (operand.base) inputs.push_back(*operand.base);
    if (operand.index) inputs.push_back(*operand.index);
    if (operand.kind != Operand::Kind::reg || !operand.read || semantics.is_constant) continue;
    if (!is_pointer_step(instruction, decoded, operand.part.reg))
      semantics.value_inputs.push_back(used_part(decoded, operand));
    else if (operand.part.reg == Register::rcx)
      semantics.address_inputs.push_back(operand.part);
  }
  if (decoded.is_masked()) semantics.value_inputs.push_back(*part_of(decoded.avx.mask.reg));
  for (const MemoryOperand& memory : instruction.memory) {
    if (memory.segment_base) semantics.address_inputs.push_back(whole_part(*memory.segment_base));
    if (memory.selection.rule == Selection::Rule::table_entry)
      semantics.address_inputs.push_back(general_part(Register::rax, 1));
  }
  add_unlisted_inputs(decoded, semantics.value_inputs);
  // leave drops the old stack pointer.
  if (decoded.mnemonic == ZYDIS_MNEMONIC_LEAVE)
    std::erase_if(semantics.value_inputs,
                  [](const auto& part) { return part.reg == Register::rsp; });
}

RegisterPart written_part(const Decoded& decoded, const Operand& operand) {
  RegisterPart part = operand.part;
  const bool clears_rest =
      is_general(part.reg)
          ? part.size == 4 || (part.reg == Register::rsp && !operand.visible)
          : !is_vector(part.reg) || decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;
  if (!clears_rest) return used_part(decoded, operand);
  part.size = whole_part(part.reg).size;
  return part;
}

bool may_keep_value(const Decoded& decoded, Register reg) {
  if (decoded.mnemonic == ZYDIS_MNEMONIC_BSF || decoded.mnemonic == ZYDIS_MNEMONIC_BSR) return true;
  if (intel_mnemonic(decoded).starts_with("rdssp")) return true;  // a nop without a shadow stack
  return std::ranges::any_of(decoded.operands(), [&](const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER && full_register(operand.reg.value) == reg &&
           (operand.actions & ZYDIS_OPERAND_ACTION_CONDWRITE);
  });
}

RegisterWrite output(const Instruction& instruction, const Decoded& decoded,
                     std::span<const Operand> operands, Register reg) {
  RegisterWrite write{.part = whole_part(reg),
                      .conditional = may_keep_value(decoded, reg),
                      .pointer_step = is_pointer_step(instruction, decoded, reg)};
  const auto names_it = [&](const Operand& operand) {
    return operand.kind == Operand::Kind::reg && operand.written && operand.part.reg == reg;
  };
  if (std::ranges::count_if(operands, names_it) == 1) {
    write.part = written_part(decoded, *std::ranges::find_if(operands, names_it));
  } else if (decoded.mnemonic == ZYDIS_MNEMONIC_VZEROUPPER) {
    write.part.offset = 16;
    write.part.size -= 16;
  } else if (reg == Register::mxcsr || reg == Register::fstat ||
             intel_mnemonic(decoded).starts_with("xrstor") ||
             std::ranges::any_of(operands, names_it)) {
    write.conditional = true;  // sticky flags; a component that isn't asked for; xchg al,ah
  }
  return write;
}

// Such a shift leaves the flags alone. The CPU takes its count modulo 32 or 64.
bool shifts_by_zero(const Decoded& decoded) {
  if (decoded.meta.category != ZYDIS_CATEGORY_SHIFT &&
      decoded.meta.category != ZYDIS_CATEGORY_ROTATE)
    return false;
  const ZydisDecodedOperand& count = decoded.visible().back();
  return count.type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
         count.imm.value.u % (decoded.operand_width == 64 ? 64 : 32) == 0;
}

void add_flags(const Instruction& instruction, const Decoded& decoded, Semantics& semantics) {
  if (!decoded.cpu_flags || decoded.meta.category == ZYDIS_CATEGORY_INTERRUPT ||
      is_system_call(decoded))
    return;
  const ZydisAccessedFlags& flags = *decoded.cpu_flags;
  semantics.flags_read = flags.tested & program_flags;
  semantics.flags_written =
      (flags.modified | flags.set_0 | flags.set_1 | flags.undefined) & program_flags;
  semantics.flags_conditional = semantics.flags_written != 0 &&
                                (instruction.quirk == Quirk::rep || shifts_by_zero(decoded) ||
                                 may_keep_value(decoded, Register::rflags)) &&
                                decoded.mnemonic != ZYDIS_MNEMONIC_BSF &&
                                decoded.mnemonic != ZYDIS_MNEMONIC_BSR;
}

}  // namespace

std::optional<RegisterPart> find_register_part(std::string_view name) {
  for (int reg = ZYDIS_REGISTER_NONE + 1; reg <= ZYDIS_REGISTER_MAX_VALUE; ++reg)
    if (name_of(ZydisRegister(reg)) == name) return part_of(ZydisRegister(reg));
  const std::optional<Register> full = find_register(name);
  return full ? std::optional(whole_part(*full)) : std::nullopt;
}

RegisterPart whole_part(Register reg) {
  return {reg, 0, static_cast<uint8_t>(register_size(reg, max_vector_size)),
          register_name(reg, max_vector_size)};
}

RegisterPart general_part(Register reg, uint32_t size) {
  const auto number = static_cast<int>(index_of(reg));
  const int first = size == 8   ? ZYDIS_REGISTER_RAX
                    : size == 4 ? ZYDIS_REGISTER_EAX
                    : size == 2 ? ZYDIS_REGISTER_AX
                                : ZYDIS_REGISTER_AL + (number >= 4 ? 4 : 0);  // past ah..bh
  return *part_of(ZydisRegister(first + number));
}

Semantics describe(const Instruction& instruction) {
  const Decoded decoded = Decoded::of(instruction);
  Semantics semantics;
  add_operands(instruction, decoded, semantics.operands);
  semantics.is_constant = is_constant(decoded, semantics.operands);
  semantics.is_copy = is_copy(decoded, semantics);
  add_inputs(instruction, decoded, semantics);
  for (const Register reg : instruction.written)
    if (reg != Register::rflags)
      semantics.outputs.push_back(output(instruction, decoded, semantics.operands, reg));
  add_flags(instruction, decoded, semantics);
  return semantics;
}

std::optional<Outline> outline(std::span<const uint8_t> bytes, Architecture architecture,
                               std::vector<std::string_view>* named_registers) {
  Decoded decoded;
  if (!decoded.read(bytes, architecture)) return std::nullopt;
  if (named_registers) name_registers(decoded, *named_registers);
  return Outline{decoded.length, intel_mnemonic(decoded)};
}

}  // namespace ripwalk::x86
