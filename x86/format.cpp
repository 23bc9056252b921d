#include "x86/format.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "x86/mnemonic.h"
#include "x86/operands.h"
#include "x86/shown_operands.h"

namespace ripwalk::x86 {
namespace {

std::string_view size_name(const Decoded& decoded, const ZydisDecodedOperand& operand) {
  if (decoded.meta.category == ZYDIS_CATEGORY_PREFETCH) return "BYTE";
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_CLFLUSH:
    case ZYDIS_MNEMONIC_CLFLUSHOPT:
    case ZYDIS_MNEMONIC_CLWB: return "BYTE";
    case ZYDIS_MNEMONIC_CMPXCHG16B: return "OWORD";
    case ZYDIS_MNEMONIC_LDDQU:
    case ZYDIS_MNEMONIC_VLDDQU:
    case ZYDIS_MNEMONIC_MOVDIR64B:
    case ZYDIS_MNEMONIC_SGDT:
    case ZYDIS_MNEMONIC_SIDT: return {};
    default: break;
  }
  // Nor has the address of lea a size, or one that follows the opcode with no ModRM byte.
  if (operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN ||
      (decoded.mnemonic == ZYDIS_MNEMONIC_MOV && !decoded.has(ZYDIS_ATTRIB_HAS_MODRM)))
    return {};
  switch (operand.size / 8) {
    case 1: return "BYTE";
    case 2: return "WORD";
    case 4: return "DWORD";
    case 6: return "FWORD";
    case 8: return "QWORD";
    case 10: return "TBYTE";
    case 16: return "XMMWORD";
    case 32: return "YMMWORD";
    case 64: return "ZMMWORD";
    default: return {};
  }
}

std::string_view segment_prefix_name(uint8_t prefix) {
  switch (prefix) {
    case 0x26: return "es";
    case 0x2e: return "cs";
    case 0x36: return "ss";
    case 0x3e: return "ds";
    case 0x64: return "fs";
    case 0x65: return "gs";
    default: return {};
  }
}

class Printer {
 public:
  Printer(const Instruction& instruction, Syntax syntax)
      : instruction_(instruction),
        decoded_(Decoded::of(instruction)),
        shown_(decoded_, syntax),
        att_(syntax == Syntax::att) {}

  size_t operand_count() const { return shown_.size(); }
  void mnemonic();
  void operand(size_t position);

  std::string text;

 private:
  std::string_view prefix_name(size_t position) const;
  bool shows_memory() const;
  std::string_view segment_of_lea() const;
  bool shows_segment() const;
  bool has_null_index() const;
  std::string_view rounding() const;

  void hex(uint64_t value);
  void signed_hex(int64_t value, std::string_view plus);
  void name(std::string_view reg);
  void reg(const ZydisDecodedOperand& operand);
  void immediate(const ZydisDecodedOperand& operand);
  void far_pointer(const ZydisDecodedOperandPtr& pointer);
  void memory(const ZydisDecodedOperand& operand);
  void intel_address(const ZydisDecodedOperandMem& place, std::string_view index);
  void att_address(const ZydisDecodedOperandMem& place, std::string_view index);
  void write_mask();

  const Instruction& instruction_;
  const Decoded decoded_;
  const ShownOperands shown_;
  const bool att_;
};

bool Printer::shows_memory() const {
  return std::ranges::any_of(shown_, [](const ZydisDecodedOperand* candidate) {
    return candidate->type == ZYDIS_OPERAND_TYPE_MEMORY;
  });
}

// The CPU ignores it, and so does Zydis. The assembler pads 32-bit code with `lea esi,cs:[esi]`.
std::string_view Printer::segment_of_lea() const {
  if (decoded_.mnemonic != ZYDIS_MNEMONIC_LEA) return {};
  std::string_view last;
  for (const auto& prefix : std::span(decoded_.raw.prefixes, decoded_.raw.prefix_count)) {
    const std::string_view segment = segment_prefix_name(prefix.value);
    if (segment == "fs" || segment == "gs" || (!segment.empty() && !decoded_.is_64_bit()))
      last = segment;
  }
  return last;
}

bool Printer::shows_segment() const {
  return (shows_memory() && decoded_.has(ZYDIS_ATTRIB_HAS_SEGMENT)) || !segment_of_lea().empty();
}

// A prefix is named unless it shows in the mnemonic or an operand.
std::string_view Printer::prefix_name(size_t position) const {
  const auto& prefix = decoded_.raw.prefixes[position];
  if (prefix.type == ZYDIS_PREFIX_TYPE_MANDATORY && !decoded_.is_string()) return {};
  const bool counts = prefix.type == ZYDIS_PREFIX_TYPE_EFFECTIVE;
  switch (prefix.value) {
    case 0xf0: return "lock";
    case 0xf2:
      if (instruction_.flow != Flow::next) return "bnd";
      return decoded_.has(ZYDIS_ATTRIB_HAS_XACQUIRE) ? "xacquire" : "repnz";
    case 0xf3:
      if (decoded_.has(ZYDIS_ATTRIB_HAS_REP)) return "rep";
      return decoded_.has(ZYDIS_ATTRIB_HAS_XRELEASE) ? "xrelease" : "repz";
    case 0x66: return counts && decoded_.operand_width == 16 ? "" : "data16";
    case 0x67:
      if (counts && (shows_memory() || instruction_.condition == Condition::count_zero)) return {};
      return decoded_.is_64_bit() ? "addr32" : "addr16";
    default: break;
  }
  if (prefix.value == 0x3e && decoded_.has(ZYDIS_ATTRIB_HAS_NOTRACK)) return "notrack";
  // Linkers pad calls for thread-local storage with it.
  if (prefix.value == 0x48 && instruction_.flow != Flow::next && !decoded_.is_far() &&
      instruction_.quirk == Quirk::none)
    return "rex.W";
  const std::string_view segment = segment_prefix_name(prefix.value);
  return (counts && shows_segment()) || segment == segment_of_lea() ? "" : segment;
}

void Printer::mnemonic() {
  for (size_t i = 0; i < decoded_.raw.prefix_count; ++i)
    if (const std::string_view prefix = prefix_name(i); !prefix.empty())
      text.append(prefix).push_back(' ');
  if (decoded_.meta.isa_set == ZYDIS_ISA_SET_AVX_VNNI) text += "{vex} ";
  if (att_)
    append_att_mnemonic(decoded_, text);
  else
    text += instruction_.mnemonic;
}

void Printer::hex(uint64_t value) {
  char digits[18] = "0x";
  text.append(digits, std::to_chars(digits + 2, std::end(digits), value, 16).ptr);
}

void Printer::signed_hex(int64_t value, std::string_view plus) {
  text += value < 0 ? "-" : plus;
  hex(value < 0 ? -static_cast<uint64_t>(value) : value);
}

void Printer::name(std::string_view reg) {
  if (att_) text += '%';
  text += reg;
}

void Printer::reg(const ZydisDecodedOperand& operand) {
  if (is_class(operand, ZYDIS_REGCLASS_X87)) {
    name("st");
    if (operand.visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT)
      text.append("(").append(name_of(operand.reg.value).substr(2)).append(")");
    return;
  }
  const bool is_port = att_ && operand.reg.value == ZYDIS_REGISTER_DX &&
                       (decoded_.meta.category == ZYDIS_CATEGORY_IO || decoded_.is_string());
  // A segment register takes two bytes, but objdump names the whole source.
  if (is_class(decoded_.operand[0], ZYDIS_REGCLASS_SEGMENT) &&
      is_class(operand, ZYDIS_REGCLASS_GPR16) && !decoded_.has(ZYDIS_ATTRIB_HAS_OPERANDSIZE))
    return name(general_part(*full_register(operand.reg.value), 4).name);
  if (is_port) text += '(';
  name(name_of(operand.reg.value));
  if (is_port) text += ')';
}

void Printer::immediate(const ZydisDecodedOperand& operand) {
  if (operand.imm.is_relative) return hex(instruction_.target->value);
  if (operand.visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT) return text.push_back('1');
  if (att_) text += '$';
  hex(operand.imm.value.u & low_bits(operand.imm.is_signed ? decoded_.operand_width : 64));
}

void Printer::far_pointer(const ZydisDecodedOperandPtr& pointer) {
  if (att_) text += '$';
  hex(pointer.segment);
  text += att_ ? ",$" : ":";
  hex(pointer.offset);
}

// A SIB byte that wasn't needed, as in the padding `lea esi,[esi+eiz*1+0x0]`.
bool Printer::has_null_index() const {
  if (!decoded_.has(ZYDIS_ATTRIB_HAS_SIB)) return false;
  const bool has_base = decoded_.raw.modrm.mod != 0 || decoded_.raw.sib.base != 5;
  return decoded_.raw.sib.scale != 0 ||
         (has_base ? decoded_.raw.sib.base != 4 : decoded_.address_width != 64);
}

void Printer::intel_address(const ZydisDecodedOperandMem& place, std::string_view index) {
  text += '[';
  if (place.base) text += name_of(place.base);
  if (!index.empty()) {
    text.append(place.base ? "+" : "").append(index);
    if (decoded_.has(ZYDIS_ATTRIB_HAS_SIB))
      text.append("*").push_back(static_cast<char>('0' + (1 << decoded_.raw.sib.scale)));
  }
  if (ZydisRegisterGetClass(place.base) == ZYDIS_REGCLASS_IP) {
    text += '+';
    hex(place.disp.value);
  } else if (place.disp.has_displacement) {
    signed_hex(place.disp.value, "+");
  }
  text += ']';
}

void Printer::att_address(const ZydisDecodedOperandMem& place, std::string_view index) {
  if (place.disp.has_displacement) signed_hex(place.disp.value, "");
  text += '(';
  if (place.base) name(name_of(place.base));
  if (!index.empty()) {
    text += ',';
    name(index);
    if (decoded_.has(ZYDIS_ATTRIB_HAS_SIB))
      text.append(",").push_back(static_cast<char>('0' + (1 << decoded_.raw.sib.scale)));
  }
  text += ')';
}

void Printer::memory(const ZydisDecodedOperand& operand) {
  const ZydisDecodedOperandMem& place = operand.mem;
  const bool broadcasts = decoded_.avx.broadcast.mode && !decoded_.avx.broadcast.is_static;
  if (const std::string_view size = att_ ? "" : size_name(decoded_, operand); !size.empty())
    text.append(size).append(broadcasts ? " BCST " : " PTR ");

  std::string_view index = place.index ? name_of(place.index) : "";
  if (index.empty() && has_null_index()) index = decoded_.address_width == 64 ? "riz" : "eiz";
  const bool is_absolute = !place.base && index.empty();
  if (shows_segment() || operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN ||
      (is_absolute && !att_)) {
    const std::string_view segment = place.segment ? name_of(place.segment) : "ds";
    name(segment_of_lea().empty() ? segment : segment_of_lea());
    text += ':';
  }
  if (is_absolute)
    hex(place.disp.value & low_bits(decoded_.address_width));
  else if (att_)
    att_address(place, index);
  else
    intel_address(place, index);
  // Intel syntax gives the count only where the registers leave it open.
  if (broadcasts && (att_ || hides_source_size(decoded_, operand))) {
    const int lanes = 2 << (decoded_.avx.broadcast.mode - ZYDIS_BROADCAST_MODE_1_TO_2);
    text.append("{1to").append(std::to_string(lanes)).append("}");
  }
}

void Printer::write_mask() {
  if (!decoded_.is_masked()) return;
  text += '{';
  name(name_of(decoded_.avx.mask.reg));
  text += decoded_.raw.evex.z ? "}{z}" : "}";
}

std::string_view Printer::rounding() const {
  constexpr std::array modes = {"{sae}", "{rn-sae}", "{rd-sae}", "{ru-sae}", "{rz-sae}"};
  const ZydisRoundingMode mode = decoded_.avx.rounding.mode;
  return mode || decoded_.avx.has_sae ? modes[mode] : "";
}

void Printer::operand(size_t position) {
  const bool reversed = att_ && decoded_.mnemonic != ZYDIS_MNEMONIC_ENTER &&
                        decoded_.mnemonic != ZYDIS_MNEMONIC_BOUND;
  const size_t i = reversed ? shown_.size() - 1 - position : position;
  const ZydisDecodedOperand& shown = shown_[i];
  const bool is_last_register =
      shown.type == ZYDIS_OPERAND_TYPE_REGISTER &&
      (i + 1 == shown_.size() || shown_[i + 1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE);
  const std::string_view rounds = is_last_register ? rounding() : "";
  if (att_ && !rounds.empty()) text.append(rounds).push_back(',');
  if (att_ && (instruction_.flow == Flow::call || instruction_.flow == Flow::indirect_jump) &&
      (shown.type == ZYDIS_OPERAND_TYPE_REGISTER || shown.type == ZYDIS_OPERAND_TYPE_MEMORY))
    text += '*';
  switch (shown.type) {
    case ZYDIS_OPERAND_TYPE_REGISTER: reg(shown); break;
    case ZYDIS_OPERAND_TYPE_MEMORY: memory(shown); break;
    case ZYDIS_OPERAND_TYPE_POINTER: far_pointer(shown.ptr); break;
    default: immediate(shown);
  }
  if (i == 0) write_mask();
  if (!att_) text += rounds;
}

}  // namespace

std::string format(const Instruction& instruction, Syntax syntax) {
  Printer printer(instruction, syntax);
  printer.text.reserve(40);
  printer.mnemonic();
  for (size_t i = 0; i < printer.operand_count(); ++i) {
    printer.text += i == 0 ? ' ' : ',';
    printer.operand(i);
  }
  return std::move(printer.text);
}

InstructionText format_pieces(const Instruction& instruction, Syntax syntax) {
  Printer printer(instruction, syntax);
  printer.mnemonic();
  InstructionText pieces{std::exchange(printer.text, {})};
  for (size_t i = 0; i < printer.operand_count(); ++i) {
    printer.operand(i);
    pieces.operands.push_back(std::exchange(printer.text, {}));
  }
  return pieces;
}

}  // namespace ripwalk::x86
