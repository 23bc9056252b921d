#include "x86/instruction.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "x86/effects.h"
#include "x86/mnemonic.h"

namespace ripwalk::x86 {
namespace {

std::optional<Address> target_of(const Decoded& decoded, Address next_rip) {
  if (!decoded.has(ZYDIS_ATTRIB_IS_RELATIVE)) return std::nullopt;
  if (decoded.raw.imm[0].is_relative) {
    const uint32_t width = decoded.is_64_bit() ? 64 : decoded.operand_width;
    return Address{(next_rip.value + decoded.raw.imm[0].value.u) & low_bits(width)};
  }
  return Address{(next_rip.value + decoded.raw.disp.value) & low_bits(decoded.address_width)};
}

std::optional<Condition> condition_of(const Decoded& decoded) {
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_JCXZ:
    case ZYDIS_MNEMONIC_JECXZ:
    case ZYDIS_MNEMONIC_JRCXZ: return Condition::count_zero;
    case ZYDIS_MNEMONIC_LOOP: return Condition::loop;
    case ZYDIS_MNEMONIC_LOOPE: return Condition::loop_equal;
    case ZYDIS_MNEMONIC_LOOPNE: return Condition::loop_not_equal;
    case ZYDIS_MNEMONIC_FCMOVB: return Condition::below;
    case ZYDIS_MNEMONIC_FCMOVNB: return Condition::above_or_equal;
    case ZYDIS_MNEMONIC_FCMOVE: return Condition::equal;
    case ZYDIS_MNEMONIC_FCMOVNE: return Condition::not_equal;
    case ZYDIS_MNEMONIC_FCMOVBE: return Condition::below_or_equal;
    case ZYDIS_MNEMONIC_FCMOVNBE: return Condition::above;
    case ZYDIS_MNEMONIC_FCMOVU: return Condition::parity;
    case ZYDIS_MNEMONIC_FCMOVNU: return Condition::no_parity;
    case ZYDIS_MNEMONIC_XBEGIN:
    case ZYDIS_MNEMONIC_XEND: return std::nullopt;
    default: break;
  }
  switch (decoded.meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_SETCC: return Condition(decoded.opcode & 0xf);
    default: return std::nullopt;
  }
}

Flow flow_of(const Decoded& decoded, const Instruction& instruction) {
  const bool is_direct = decoded.raw.imm[0].is_relative;
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
      return is_direct && instruction.target == instruction.next_rip() ? Flow::jump : Flow::call;
    case ZYDIS_MNEMONIC_JMP: return is_direct ? Flow::jump : Flow::indirect_jump;
    case ZYDIS_MNEMONIC_RET: return Flow::ret;
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ: return Flow::indirect_jump;
    default:
      if (is_system_call(decoded)) return Flow::system_call;
      return is_direct && instruction.condition ? Flow::conditional : Flow::next;
  }
}

// Arithmetic on rsp and rbp stays on one stack.
bool loads_rsp(const Decoded& decoded) {
  const auto is = [](ZydisRegister reg, ZydisRegister full) {
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) == full;
  };
  const auto is_rsp = [&](const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER && is(operand.reg.value, ZYDIS_REGISTER_RSP);
  };
  const auto operands = decoded.visible();
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_POP: return is_rsp(operands[0]);
    case ZYDIS_MNEMONIC_XCHG: return std::ranges::any_of(operands, is_rsp);
    case ZYDIS_MNEMONIC_LEA:
      return is_rsp(operands[0]) && !is(operands[1].mem.base, ZYDIS_REGISTER_RSP) &&
             !is(operands[1].mem.base, ZYDIS_REGISTER_RBP);
    default: return false;
  }
}

Quirk quirk_of(const Decoded& decoded, const Instruction& instruction) {
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_PUSHF:
    case ZYDIS_MNEMONIC_PUSHFD:
    case ZYDIS_MNEMONIC_PUSHFQ: return Quirk::push_flags;
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFD:
    case ZYDIS_MNEMONIC_POPFQ:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ: return Quirk::pop_flags;
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3: return Quirk::breakpoint;
    case ZYDIS_MNEMONIC_INT:
      return decoded.raw.imm[0].value.u == 3 ? Quirk::breakpoint : Quirk::none;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_POP:
      return std::ranges::count(instruction.written, Register::ss) ? Quirk::load_ss : Quirk::none;
    case ZYDIS_MNEMONIC_SMSW:
    case ZYDIS_MNEMONIC_SGDT:
    case ZYDIS_MNEMONIC_SIDT:
    case ZYDIS_MNEMONIC_SLDT:
    case ZYDIS_MNEMONIC_STR: return Quirk::emulated;
    case ZYDIS_MNEMONIC_CPUID: return Quirk::cpuid;
    case ZYDIS_MNEMONIC_RDTSC:
    case ZYDIS_MNEMONIC_RDTSCP: return Quirk::timestamp;
    case ZYDIS_MNEMONIC_RDPID:
    case ZYDIS_MNEMONIC_LSL: return Quirk::cpu_number;
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED: return Quirk::random;
    case ZYDIS_MNEMONIC_XBEGIN: return Quirk::transaction;
    default: break;
  }
  if (moves_tile(decoded)) return Quirk::tile;
  if (decoded.is_string() &&
      decoded.has(ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
    return Quirk::rep;
  const bool gathers = !instruction.memory.empty() &&
                       instruction.memory[0].selection.rule == Selection::Rule::gathered;
  return gathers ? Quirk::gather : Quirk::none;
}

uint32_t undefined_flags_of(const Decoded& decoded) {
  if (!decoded.cpu_flags) return 0;
  const uint32_t undefined = decoded.cpu_flags->undefined;
  if (decoded.meta.category != ZYDIS_CATEGORY_SHIFT &&
      decoded.meta.category != ZYDIS_CATEGORY_ROTATE)
    return undefined;
  // The overflow flag is defined for a count of one.
  const ZydisDecodedOperand& count = decoded.visible().back();
  const bool by_one = count.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && count.imm.value.u == 1;
  return by_one ? undefined & ~flag::overflow : undefined;
}

}  // namespace

std::optional<Instruction> decode(std::span<const uint8_t> bytes, Address rip,
                                  Architecture architecture) {
  Decoded decoded;
  if (!decoded.read(bytes, architecture)) return std::nullopt;
  const Address next_rip = rip + decoded.length;
  Instruction instruction{.rip = rip,
                          .bytes = {.size = decoded.length},
                          .architecture = architecture,
                          .loads_rsp = loads_rsp(decoded),
                          .mnemonic = intel_mnemonic(decoded),
                          .target = target_of(decoded, next_rip),
                          .written = written_registers(decoded),
                          .memory = memory_operands(decoded, next_rip),
                          .undefined_flags = undefined_flags_of(decoded),
                          .condition = condition_of(decoded),
                          .address_size = static_cast<uint8_t>(decoded.address_width / 8)};
  std::ranges::copy(bytes.first(decoded.length), instruction.bytes.data.begin());
  instruction.flow = flow_of(decoded, instruction);
  instruction.quirk = quirk_of(decoded, instruction);
  return instruction;
}

bool opens_retpoline(const Instruction& instruction, std::span<const uint8_t> code) {
  constexpr std::array<uint8_t, 5> pause_and_lfence = {0xf3, 0x90, 0x0f, 0xae, 0xe8};
  constexpr uint64_t longest_trap = 32;
  return instruction.flow == Flow::call && instruction.target &&
         *instruction.target - instruction.next_rip() < longest_trap &&
         std::ranges::equal(code | std::views::drop(instruction.bytes.size) |
                                std::views::take(pause_and_lfence.size()),
                            pause_and_lfence);
}

}  // namespace ripwalk::x86
