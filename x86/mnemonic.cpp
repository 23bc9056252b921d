#include "x86/mnemonic.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

namespace ripwalk::x86 {
namespace {

using Names = std::vector<std::string_view>;

std::string_view zydis_name(ZydisMnemonic mnemonic) {
  const ZydisShortString* const name = ZydisMnemonicGetStringWrapped(mnemonic);
  return {name->data, name->size};
}

// Each instruction's names by the value of its immediate; empty where that has none.
using NamedImmediates = std::unordered_map<ZydisMnemonic, std::vector<std::string>>;

void name_immediates(NamedImmediates& all, std::initializer_list<ZydisMnemonic> mnemonics,
                     std::string_view after, const Names& words) {
  for (const ZydisMnemonic mnemonic : mnemonics) {
    const std::string name(zydis_name(mnemonic));
    for (const std::string_view word : words)
      all[mnemonic].push_back(
          word.empty() ? "" : std::string(name).insert(name.find(after) + after.size(), word));
  }
}

NamedImmediates all_named_immediates() {
  const Names floating = {"eq",     "lt",     "le",    "unord",  "neq",    "nlt",     "nle",
                          "ord",    "eq_uq",  "nge",   "ngt",    "false",  "neq_oq",  "ge",
                          "gt",     "true",   "eq_os", "lt_oq",  "le_oq",  "unord_s", "neq_us",
                          "nlt_uq", "nle_uq", "ord_s", "eq_us",  "nge_uq", "ngt_uq",  "false_os",
                          "neq_os", "ge_oq",  "gt_oq", "true_us"};
  NamedImmediates all;
  name_immediates(
      all, {ZYDIS_MNEMONIC_CMPPS, ZYDIS_MNEMONIC_CMPPD, ZYDIS_MNEMONIC_CMPSS, ZYDIS_MNEMONIC_CMPSD},
      "cmp", {floating.begin(), floating.begin() + 8});
  name_immediates(all,
                  {ZYDIS_MNEMONIC_VCMPPS, ZYDIS_MNEMONIC_VCMPPD, ZYDIS_MNEMONIC_VCMPPH,
                   ZYDIS_MNEMONIC_VCMPSS, ZYDIS_MNEMONIC_VCMPSD, ZYDIS_MNEMONIC_VCMPSH},
                  "cmp", floating);
  name_immediates(all,
                  {ZYDIS_MNEMONIC_VPCMPB, ZYDIS_MNEMONIC_VPCMPW, ZYDIS_MNEMONIC_VPCMPD,
                   ZYDIS_MNEMONIC_VPCMPQ, ZYDIS_MNEMONIC_VPCMPUB, ZYDIS_MNEMONIC_VPCMPUW,
                   ZYDIS_MNEMONIC_VPCMPUD, ZYDIS_MNEMONIC_VPCMPUQ},
                  "cmp", {"eq", "lt", "le", "", "neq", "nlt", "nle"});
  for (const ZydisMnemonic mnemonic : {ZYDIS_MNEMONIC_PCLMULQDQ, ZYDIS_MNEMONIC_VPCLMULQDQ}) {
    const std::string stem = mnemonic == ZYDIS_MNEMONIC_PCLMULQDQ ? "pclmul" : "vpclmul";
    std::vector<std::string>& names = all[mnemonic];
    names.resize(0x12);
    for (const size_t halves : {0x00, 0x01, 0x10, 0x11})
      names[halves] = stem + (halves & 1 ? "hq" : "lq") + (halves & 0x10 ? "hq" : "lq") + "dq";
  }
  return all;
}

std::string_view name_with_immediate(const Decoded& decoded) {
  if (decoded.opcode_map == ZYDIS_OPCODE_MAP_DEFAULT || decoded.raw.imm[0].size != 8) return {};
  static const NamedImmediates all = all_named_immediates();
  const auto names = all.find(decoded.mnemonic);
  const uint8_t value = decoded.raw.imm[0].value.u;
  if (names == all.end() || value >= names->second.size()) return {};
  return names->second[value];
}

std::string_view conditional_name(const Decoded& decoded) {
  using Family = std::array<std::string, 16>;
  const auto family = [](const char* stem) {
    Family names = {"o", "no", "b", "ae", "e", "ne", "be", "a",
                    "s", "ns", "p", "np", "l", "ge", "le", "g"};
    for (std::string& name : names) name.insert(0, stem);
    return names;
  };
  static const Family jumps = family("j");
  static const Family sets = family("set");
  static const Family moves = family("cmov");
  const size_t code = decoded.opcode & 0xf;
  switch (decoded.meta.category) {
    case ZYDIS_CATEGORY_SETCC: return sets[code];
    case ZYDIS_CATEGORY_CMOV: return moves[code];
    case ZYDIS_CATEGORY_COND_BR:
      return decoded.opcode >= 0x70 && decoded.opcode <= 0x8f ? jumps[code] : std::string_view();
    default: return {};
  }
}

// The name for an operand size of 16 bits, of the usual size, and of 64 bits by REX.W.
std::string_view by_width(const Decoded& decoded, std::string_view narrow, std::string_view usual,
                          std::string_view wide = {}) {
  if (decoded.operand_width == 16) return narrow;
  return decoded.operand_width == 64 && !wide.empty() ? wide : usual;
}

bool has_sized_operand(const Decoded& decoded) {
  return decoded.operand[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE &&
         !is_class(decoded.operand[0], ZYDIS_REGCLASS_SEGMENT);
}

std::string_view renamed(const Decoded& decoded) {
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
      return decoded.raw.imm[0].size == 64 || decoded.raw.disp.size == 64 ? "movabs" : "mov";
    case ZYDIS_MNEMONIC_NOP: return is_two_byte_nop(decoded) ? "xchg" : "nop";
    case ZYDIS_MNEMONIC_RET:
      return decoded.is_far() ? by_width(decoded, "retfw", "retf", "retfq")
                              : by_width(decoded, "retw", "ret");
    case ZYDIS_MNEMONIC_PUSH:
      return has_sized_operand(decoded) ? "push" : by_width(decoded, "pushw", "push");
    case ZYDIS_MNEMONIC_POP:
      return has_sized_operand(decoded) ? "pop" : by_width(decoded, "popw", "pop");
    case ZYDIS_MNEMONIC_ENTER: return by_width(decoded, "enterw", "enter");
    case ZYDIS_MNEMONIC_LEAVE: return by_width(decoded, "leavew", "leave");
    case ZYDIS_MNEMONIC_PUSHF:
    case ZYDIS_MNEMONIC_PUSHFD:
    case ZYDIS_MNEMONIC_PUSHFQ: return by_width(decoded, "pushfw", "pushf");
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFD:
    case ZYDIS_MNEMONIC_POPFQ: return by_width(decoded, "popfw", "popf");
    case ZYDIS_MNEMONIC_PUSHA:
    case ZYDIS_MNEMONIC_PUSHAD: return by_width(decoded, "pushaw", "pusha");
    case ZYDIS_MNEMONIC_POPA:
    case ZYDIS_MNEMONIC_POPAD: return by_width(decoded, "popaw", "popa");
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD: return by_width(decoded, "iretw", "iret");
    default: return conditional_name(decoded);
  }
}

std::string_view size_letter(uint32_t bits) {
  return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : bits == 64 ? "q" : "";
}

std::string_view x87_suffix(const Decoded& decoded, const ZydisDecodedOperand& memory) {
  if (zydis_name(decoded.mnemonic).starts_with("fi"))
    return memory.size == 16 ? "s" : memory.size == 32 ? "l" : "ll";
  switch (memory.element_type) {
    case ZYDIS_ELEMENT_TYPE_FLOAT32: return "s";
    case ZYDIS_ELEMENT_TYPE_FLOAT64: return "l";
    case ZYDIS_ELEMENT_TYPE_FLOAT80: return "t";
    default: return {};
  }
}

std::string_view vector_suffix(const Decoded& decoded, const ZydisDecodedOperand& memory) {
  if (zydis_name(decoded.mnemonic).find("si2s") != std::string_view::npos)
    return decoded.is_64_bit() ? size_letter(memory.size) : "";
  if (memory.element_count == 1 || !hides_source_size(decoded, memory)) return {};
  return memory.size == 128 ? "x" : memory.size == 256 ? "y" : "z";
}

// AT&T syntax has no "DWORD PTR": the mnemonic gives the size where no register does.
std::string_view att_suffix(const Decoded& decoded) {
  const ZydisDecodedOperand* const memory = decoded.first_memory();
  if (!memory) return {};
  if (decoded.is_x87()) return x87_suffix(decoded, *memory);
  const auto visible = decoded.visible();
  switch (decoded.meta.category) {
    case ZYDIS_CATEGORY_STRINGOP:
      return decoded.opcode <= 0xa7 ? size_letter(memory->size) : "";  // movs and cmps
    case ZYDIS_CATEGORY_IOSTRINGOP:
    case ZYDIS_CATEGORY_WIDENOP: return size_letter(memory->size);
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP: return memory == visible.data() && memory->size == 16 ? "w" : "";
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_ROTATE: return visible.size() == 2 ? size_letter(memory->size) : "";
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_LOGICAL:
      return std::ranges::count(visible, ZYDIS_OPERAND_TYPE_REGISTER, &ZydisDecodedOperand::type)
                 ? ""
                 : size_letter(memory->size);
    default:
      return decoded.mnemonic == ZYDIS_MNEMONIC_CRC32 ? size_letter(memory->size)
                                                      : vector_suffix(decoded, *memory);
  }
}

std::string_view att_renamed(const Decoded& decoded) {
  // Unix assemblers have always had these the wrong way round when st(i) is the destination.
  const bool swapped = decoded.raw.modrm.mod == 3 && decoded.opcode >= 0xdc;
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_FSUB: return swapped ? "fsubr" : "fsub";
    case ZYDIS_MNEMONIC_FSUBR: return swapped ? "fsub" : "fsubr";
    case ZYDIS_MNEMONIC_FDIV: return swapped ? "fdivr" : "fdiv";
    case ZYDIS_MNEMONIC_FDIVR: return swapped ? "fdiv" : "fdivr";
    case ZYDIS_MNEMONIC_FSUBP: return "fsubrp";
    case ZYDIS_MNEMONIC_FSUBRP: return "fsubp";
    case ZYDIS_MNEMONIC_FDIVP: return "fdivrp";
    case ZYDIS_MNEMONIC_FDIVRP: return "fdivp";
    case ZYDIS_MNEMONIC_CBW: return "cbtw";
    case ZYDIS_MNEMONIC_CWDE: return "cwtl";
    case ZYDIS_MNEMONIC_CDQE: return "cltq";
    case ZYDIS_MNEMONIC_CWD: return "cwtd";
    case ZYDIS_MNEMONIC_CDQ: return "cltd";
    case ZYDIS_MNEMONIC_CQO: return "cqto";
    case ZYDIS_MNEMONIC_CALL: return decoded.is_far() ? "lcall" : "call";
    case ZYDIS_MNEMONIC_JMP: return decoded.is_far() ? "ljmp" : "jmp";
    case ZYDIS_MNEMONIC_RET:
      if (decoded.is_far()) return by_width(decoded, "lretw", "lret", "lretq");
      [[fallthrough]];
    default: return intel_mnemonic(decoded);
  }
}

}  // namespace

bool hides_source_size(const Decoded& decoded, const ZydisDecodedOperand& memory) {
  const std::string_view name = zydis_name(decoded.mnemonic);
  const ZydisDecodedOperand& result = decoded.operand[0];
  return name.starts_with("vfpclassp") ||
         (name.starts_with("vcvt") && !name.starts_with("vcvtne2") &&
          is_class(result, ZYDIS_REGCLASS_XMM) && result.element_size < memory.element_size);
}

bool has_named_immediate(const Decoded& decoded) { return !name_with_immediate(decoded).empty(); }

std::string_view intel_mnemonic(const Decoded& decoded) {
  const std::string_view name = zydis_name(decoded.mnemonic);
  if (decoded.is_string()) return name.substr(0, name.size() - 1);
  if (const std::string_view other = renamed(decoded); !other.empty()) return other;
  if (const std::string_view other = name_with_immediate(decoded); !other.empty()) return other;
  return name;
}

void append_att_mnemonic(const Decoded& decoded, std::string& text) {
  if (decoded.mnemonic == ZYDIS_MNEMONIC_MOVZX || decoded.mnemonic == ZYDIS_MNEMONIC_MOVSX ||
      (decoded.mnemonic == ZYDIS_MNEMONIC_MOVSXD && decoded.operand_width == 64)) {
    text += zydis_name(decoded.mnemonic).substr(0, 4);
    text += size_letter(decoded.operand[1].size);
    text += size_letter(decoded.operand[0].size);
    return;
  }
  text += att_renamed(decoded);
  text += att_suffix(decoded);
}

}  // namespace ripwalk::x86
