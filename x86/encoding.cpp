#include "x86/encoding.h"

#include <algorithm>

#include "x86/effects.h"

namespace ripwalk::x86 {
namespace {

using enum EncodingField::Kind;

std::string_view name_if_any(ZydisRegister reg) { return reg ? name_of(reg) : ""; }

class Dissector {
 public:
  explicit Dissector(const Instruction& instruction)
      : instruction_(instruction), decoded_(Decoded::of(instruction)), raw_(decoded_.raw) {}

  Encoding take_apart();

 private:
  void add_byte(EncodingField::Kind kind, std::string_view reg = {}) {
    encoding_.fields.push_back({kind, next_, 1, instruction_.bytes.data[next_], reg});
    ++next_;
  }
  void add_number(EncodingField::Kind kind, uint8_t bits, int64_t value) {
    encoding_.fields.push_back({kind, next_, static_cast<uint8_t>(bits / 8), value});
    next_ += bits / 8;
  }
  EncodingField::Kind prefix_at(size_t position) const;
  void add_vector_prefix();
  void add_opcode();
  void add_operand_bytes();
  const ZydisDecodedOperand* encoded_in(ZydisOperandEncoding place) const;
  std::string_view register_in(ZydisOperandEncoding place) const;

  const Instruction& instruction_;
  const Decoded decoded_;
  const ZydisDecodedInstructionRaw& raw_;
  Encoding encoding_;
  uint8_t next_ = 0;
};

const ZydisDecodedOperand* Dissector::encoded_in(ZydisOperandEncoding place) const {
  const auto operands = decoded_.operands();
  const auto found = std::ranges::find(operands, place, &ZydisDecodedOperand::encoding);
  return found == operands.end() ? nullptr : &*found;
}

std::string_view Dissector::register_in(ZydisOperandEncoding place) const {
  const ZydisDecodedOperand* const operand = encoded_in(place);
  return operand && operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? name_of(operand->reg.value) : "";
}

EncodingField::Kind Dissector::prefix_at(size_t position) const {
  const auto [type, value] = raw_.prefixes[position];
  if (decoded_.has(ZYDIS_ATTRIB_HAS_REX) && position == raw_.rex.offset) return rex;
  if (instruction_.quirk == Quirk::rep && (value == 0xf2 || value == 0xf3)) return repeat;
  if (type == ZYDIS_PREFIX_TYPE_MANDATORY) return opcode_prefix;
  if (type == ZYDIS_PREFIX_TYPE_IGNORED) return idle_prefix;
  switch (value) {
    case 0xf0: return lock;
    case 0x66: return decoded_.operand_width == 16 ? operand_size : idle_prefix;
    case 0x67: return address_size;
    case 0x64: return fs_segment;
    case 0x65: return gs_segment;
    case 0x3e: return decoded_.has(ZYDIS_ATTRIB_HAS_NOTRACK) ? no_track : idle_prefix;
    default: return idle_prefix;
  }
}

void Dissector::add_vector_prefix() {
  const bool is_evex = decoded_.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
  const bool is_xop = decoded_.encoding == ZYDIS_INSTRUCTION_ENCODING_XOP;
  if (!is_evex && !is_xop && decoded_.encoding != ZYDIS_INSTRUCTION_ENCODING_VEX) return;
  encoding_.vector_form = is_evex ? "EVEX" : is_xop ? "XOP" : "VEX";
  encoding_.vector_prefix_size = is_evex ? 4 : is_xop ? 3 : raw_.vex.size;
  encoding_.vector_bits = decoded_.avx.vector_length;
  add_byte(vector_start);
  if (encoding_.vector_prefix_size > 2) add_byte(vector_map);
  add_byte(vector_operand, register_in(ZYDIS_OPERAND_ENCODING_NDSNDD));
  if (is_evex) add_byte(vector_mask, decoded_.is_masked() ? name_of(decoded_.avx.mask.reg) : "");
}

void Dissector::add_opcode() {
  const uint8_t end = decoded_.has(ZYDIS_ATTRIB_HAS_MODRM) ? raw_.modrm.offset
                      : raw_.disp.size                     ? raw_.disp.offset
                      : raw_.imm[0].size                   ? raw_.imm[0].offset
                                                           : decoded_.length;
  while (next_ + 1 < end) add_byte(escape);
  const bool has_condition =
      instruction_.condition && instruction_.condition <= Condition::greater && !decoded_.is_x87();
  add_byte(has_condition ? conditional_opcode : opcode, register_in(ZYDIS_OPERAND_ENCODING_OPCODE));
}

void Dissector::add_operand_bytes() {
  if (const ZydisDecodedOperand* rm = encoded_in(ZYDIS_OPERAND_ENCODING_MODRM_RM)) {
    encoding_.rm = rm->type == ZYDIS_OPERAND_TYPE_MEMORY ? Encoding::Rm::memory : Encoding::Rm::reg;
    encoding_.rm_register = register_in(ZYDIS_OPERAND_ENCODING_MODRM_RM);
    encoding_.has_sib = decoded_.has(ZYDIS_ATTRIB_HAS_SIB);
  }
  if (decoded_.has(ZYDIS_ATTRIB_HAS_MODRM))
    add_byte(modrm, register_in(ZYDIS_OPERAND_ENCODING_MODRM_REG));
  if (encoding_.has_sib) add_byte(sib);
  const ZydisDecodedOperand* const memory = decoded_.first_memory();
  if (!memory) return;
  encoding_.base = name_if_any(memory->mem.base);
  encoding_.index = name_if_any(memory->mem.index);
  encoding_.displacement = memory->mem.disp.value;
  encoding_.displacement_size = raw_.disp.size / 8;
  encoding_.is_accessed = accesses_memory(decoded_, *memory);
  if (raw_.disp.size) add_number(displacement, raw_.disp.size, raw_.disp.value);
}

Encoding Dissector::take_apart() {
  encoding_.operand_bits = decoded_.operand_width;
  for (size_t i = 0; i < raw_.prefix_count; ++i) add_byte(prefix_at(i));
  add_vector_prefix();
  add_opcode();
  add_operand_bytes();
  for (const auto& immediate : raw_.imm) {
    if (!immediate.size) continue;
    if (const std::string_view reg = register_in(ZYDIS_OPERAND_ENCODING_IS4); !reg.empty())
      add_byte(register_immediate, reg);
    else if (immediate.is_relative)
      add_number(branch_offset, immediate.size, immediate.value.s);
    else
      add_number(immediate.is_signed ? signed_immediate : unsigned_immediate, immediate.size,
                 immediate.value.s);
  }
  // 3DNow! has its opcode last.
  if (next_ < decoded_.length) add_number(opcode, 8 * (decoded_.length - next_), 0);
  return std::move(encoding_);
}

}  // namespace

Encoding take_apart(const Instruction& instruction) { return Dissector(instruction).take_apart(); }

}  // namespace ripwalk::x86
