#include "x86/encoding.h"

#include <fmt/format.h>

#include <algorithm>

#include "x86/effects.h"

namespace ripwalk::x86 {
namespace {

std::string signed_hex(int64_t value) { return fmt::format("{:#x}", value); }

class Dissector {
 public:
  explicit Dissector(const Instruction& instruction)
      : instruction_(instruction), decoded_(Decoded::of(instruction)), raw_(decoded_.raw) {}

  std::vector<EncodingField> fields();

 private:
  // The next `size` bytes; one byte's bits are split into `groups`.
  void add(std::string_view name, size_t size, std::string meaning,
           std::initializer_list<size_t> groups = {8});
  void add_prefix(size_t position);
  void add_vector_prefix();
  void add_opcode();
  void add_modrm();
  void add_sib();
  void add_displacement();
  void add_immediate(size_t which);

  const ZydisDecodedOperand* encoded_in(ZydisOperandEncoding place) const;
  std::string register_in(ZydisOperandEncoding place) const;
  std::string from_next_instruction(int64_t distance) const;

  const Instruction& instruction_;
  const Decoded decoded_;
  const ZydisDecodedInstructionRaw& raw_;
  std::vector<EncodingField> fields_;
  size_t next_ = 0;
};

void Dissector::add(std::string_view name, size_t size, std::string meaning,
                    std::initializer_list<size_t> groups) {
  std::string bits;
  if (size == 1) {
    bits = fmt::format("{:08b}", instruction_.bytes.data[next_]);
    size_t end = 0;
    for (const size_t group : groups) {
      end += group;
      if (end < bits.size()) bits.insert(end++, 1, ' ');
    }
  }
  fields_.push_back({name, static_cast<uint8_t>(next_), static_cast<uint8_t>(size), std::move(bits),
                     std::move(meaning)});
  next_ += size;
}

const ZydisDecodedOperand* Dissector::encoded_in(ZydisOperandEncoding place) const {
  const auto operands = decoded_.operands();
  const auto found = std::ranges::find(operands, place, &ZydisDecodedOperand::encoding);
  return found == operands.end() ? nullptr : &*found;
}

std::string Dissector::register_in(ZydisOperandEncoding place) const {
  const ZydisDecodedOperand* const operand = encoded_in(place);
  if (!operand || operand->type != ZYDIS_OPERAND_TYPE_REGISTER) return {};
  return std::string(name_of(operand->reg.value));
}

// Two spaces tell a view where to wrap.
std::string Dissector::from_next_instruction(int64_t distance) const {
  return fmt::format("counted from the next instruction:  {:#x} {} {:#x} = {:#x}",
                     instruction_.next_rip().value, distance < 0 ? '-' : '+', std::abs(distance),
                     instruction_.target->value);
}

std::string_view legacy_prefix_meaning(const Decoded& decoded, uint8_t prefix) {
  switch (prefix) {
    case 0xf0: return "lock: no other CPU can get between the read and the write";
    case 0x66: return decoded.operand_width == 16 ? "16-bit operands" : "";
    case 0x67: return decoded.is_64_bit() ? "32-bit addresses" : "16-bit addresses";
    case 0x64: return "addresses count from the base of fs, the thread's own storage";
    case 0x65: return "addresses count from the base of gs, the thread's own storage";
    case 0x3e:
      return decoded.has(ZYDIS_ATTRIB_HAS_NOTRACK) ? "the target need not be an endbr" : "";
    default: return {};
  }
}

void Dissector::add_prefix(size_t position) {
  const auto [type, value] = raw_.prefixes[position];
  if (decoded_.has(ZYDIS_ATTRIB_HAS_REX) && position == raw_.rex.offset) {
    std::string meaning;
    const auto say = [&](bool is_set, std::string_view what) {
      if (is_set) meaning.append(meaning.empty() ? "" : "; ").append(what);
    };
    say(raw_.rex.W, "W=1: 64-bit operands");
    say(raw_.rex.R, "R=1: add 8 to reg");
    say(raw_.rex.X, "X=1: add 8 to the index");
    say(raw_.rex.B, "B=1: add 8 to r/m, the base or the opcode's register");
    say(meaning.empty(), "byte registers 4 to 7 are spl, bpl, sil and dil");
    return add("REX", 1, meaning, {4, 1, 1, 1, 1});
  }
  std::string_view meaning = legacy_prefix_meaning(decoded_, value);
  if (instruction_.quirk == Quirk::rep && (value == 0xf2 || value == 0xf3))
    meaning = "repeat, counting rcx down";
  else if (type == ZYDIS_PREFIX_TYPE_MANDATORY)
    meaning = "part of the opcode";
  else if (type == ZYDIS_PREFIX_TYPE_IGNORED || meaning.empty())
    meaning = "no effect here";
  add("prefix", 1, std::string(meaning));
}

void Dissector::add_vector_prefix() {
  const bool is_evex = decoded_.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
  const bool is_xop = decoded_.encoding == ZYDIS_INSTRUCTION_ENCODING_XOP;
  if (!is_evex && !is_xop && decoded_.encoding != ZYDIS_INSTRUCTION_ENCODING_VEX) return;
  const std::string_view name = is_evex ? "EVEX" : is_xop ? "XOP" : "VEX";
  const size_t size = is_evex ? 4 : is_xop ? 3 : raw_.vex.size;
  const std::string third = register_in(ZYDIS_OPERAND_ENCODING_NDSNDD);
  const std::string operand =
      third.empty() ? "no further register" : "register " + third + " (inverted)";
  const std::string length = fmt::format("{}-bit vectors", decoded_.avx.vector_length);

  add(name, 1, fmt::format("starts a prefix of {} bytes", size));
  if (size > 2)
    add(name, 1, "high bits of register numbers (inverted), and the opcode map", {3, 5});
  if (!is_evex) return add(name, 1, operand + "; " + length, {1, 4, 1, 2});
  add(name, 1, operand, {1, 4, 1, 2});
  const std::string mask = decoded_.is_masked() ? fmt::format("mask {}, other lanes are {}",
                                                              name_of(decoded_.avx.mask.reg),
                                                              raw_.evex.z ? "cleared" : "kept")
                                                : "no mask";
  add(name, 1, length + "; " + mask, {1, 2, 1, 1, 3});
}

void Dissector::add_opcode() {
  const size_t end = decoded_.has(ZYDIS_ATTRIB_HAS_MODRM) ? raw_.modrm.offset
                     : raw_.disp.size                     ? raw_.disp.offset
                     : raw_.imm[0].size                   ? raw_.imm[0].offset
                                                          : decoded_.length;
  while (next_ + 1 < end) add("opcode", 1, "leads to another table of opcodes");
  const std::string mnemonic(instruction_.mnemonic);
  if (const std::string reg = register_in(ZYDIS_OPERAND_ENCODING_OPCODE); !reg.empty())
    return add("opcode", 1, mnemonic + "; the last three bits say " + reg, {5, 3});
  if (instruction_.condition <= Condition::greater && instruction_.condition && !decoded_.is_x87())
    return add("opcode", 1, mnemonic + "; the last four bits are the condition", {4, 4});
  add("opcode", 1, mnemonic);
}

void Dissector::add_modrm() {
  const auto [mod, reg, rm, offset] = raw_.modrm;
  const ZydisDecodedOperand* const operand = encoded_in(ZYDIS_OPERAND_ENCODING_MODRM_RM);
  const bool is_memory = operand && operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
  std::string mode = "a register";
  std::string second = register_in(ZYDIS_OPERAND_ENCODING_MODRM_RM);
  if (is_memory) {
    mode =
        mod == 0 ? "memory" : fmt::format("memory with a {}-byte displacement", raw_.disp.size / 8);
    second = decoded_.has(ZYDIS_ATTRIB_HAS_SIB) ? "see the SIB byte"
             : operand->mem.base                ? name_of(operand->mem.base)
                                                : "no register";
  }
  std::string first = register_in(ZYDIS_OPERAND_ENCODING_MODRM_REG);
  if (first.empty()) first = "picks " + std::string(instruction_.mnemonic);
  add("ModRM", 1,
      operand || !first.starts_with("picks")
          ? fmt::format("mod={:02b}: {}; reg={:03b}: {}; r/m={:03b}: {}", mod, mode, reg, first, rm,
                        second.empty() ? "unused" : second)
          : "part of the opcode",
      {2, 3, 3});
}

void Dissector::add_sib() {
  const ZydisDecodedOperandMem& place = encoded_in(ZYDIS_OPERAND_ENCODING_MODRM_RM)->mem;
  const auto named = [](ZydisRegister reg) { return reg ? name_of(reg) : "none"; };
  add("SIB", 1,
      fmt::format("scale={:02b}: times {}; index={:03b}: {}; base={:03b}: {}", raw_.sib.scale,
                  1 << raw_.sib.scale, raw_.sib.index, named(place.index), raw_.sib.base,
                  named(place.base)),
      {2, 3, 3});
}

void Dissector::add_displacement() {
  const ZydisDecodedOperand& operand = *decoded_.first_memory();
  const int64_t value = operand.mem.disp.value;
  std::string meaning = signed_hex(value);
  if (raw_.disp.size > 8) meaning += ", little-endian";
  if (value != raw_.disp.value)
    meaning += fmt::format(" ({} times the operand's size)", raw_.disp.value);
  if (instruction_.target)
    meaning += ", " + from_next_instruction(value) + ", a memory address";
  else if (operand.mem.base || operand.mem.index)
    meaning += fmt::format(", added to {} to make {}",
                           name_of(operand.mem.base ? operand.mem.base : operand.mem.index),
                           accesses_memory(decoded_, operand) ? "a memory address" : "the result");
  else
    meaning += ", a memory address";
  add("displacement", raw_.disp.size / 8, meaning);
}

void Dissector::add_immediate(size_t which) {
  const auto& immediate = raw_.imm[which];
  const size_t size = immediate.size / 8;
  const int64_t value = immediate.value.s;
  const std::string order = size > 1 ? ", little-endian" : "";
  if (immediate.is_relative)
    return add("displacement", size,
               fmt::format("{}{}, {}, the branch target", signed_hex(value), order,
                           from_next_instruction(value)));
  if (const std::string reg = register_in(ZYDIS_OPERAND_ENCODING_IS4); !reg.empty())
    return add("immediate", size, "the first four bits say " + reg, {4, 4});
  const bool is_extended =
      immediate.is_signed && value < 0 && immediate.size < decoded_.operand_width;
  std::string meaning = immediate.is_signed ? fmt::format("the constant {}", value)
                                            : fmt::format("the constant {}", immediate.value.u);
  if (immediate.value.u > 9) meaning += fmt::format(" ({:#x})", truncate(value, size));
  add("immediate", size, meaning + order + (is_extended ? ", extended with its sign" : ""));
}

std::vector<EncodingField> Dissector::fields() {
  for (size_t i = 0; i < raw_.prefix_count; ++i) add_prefix(i);
  add_vector_prefix();
  add_opcode();
  if (decoded_.has(ZYDIS_ATTRIB_HAS_MODRM)) add_modrm();
  const bool has_address = decoded_.first_memory() != nullptr;
  if (decoded_.has(ZYDIS_ATTRIB_HAS_SIB) && encoded_in(ZYDIS_OPERAND_ENCODING_MODRM_RM)) add_sib();
  if (raw_.disp.size && has_address) add_displacement();
  for (size_t i = 0; i < 2; ++i)
    if (raw_.imm[i].size) add_immediate(i);
  // 3DNow! has its opcode last.
  if (next_ < decoded_.length)
    add("opcode", decoded_.length - next_, std::string(instruction_.mnemonic));
  return std::move(fields_);
}

}  // namespace

std::vector<EncodingField> take_apart(const Instruction& instruction) {
  return Dissector(instruction).fields();
}

}  // namespace ripwalk::x86
