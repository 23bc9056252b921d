#include "output/teaching/encoding_text.h"

#include <fmt/format.h>

#include "output/text/numbers.h"
#include "x86/bits.h"
#include "x86/encoding.h"

namespace ripwalk::output {
namespace {

using x86::Encoding;
using enum x86::EncodingField::Kind;

std::string_view name_or(std::string_view name, std::string_view otherwise) {
  return name.empty() ? otherwise : name;
}

struct FieldWording {
  FieldText text() const;

  // A single byte's bits are split into `groups`.
  FieldText say(std::string_view name, std::string meaning,
                std::initializer_list<size_t> groups = {8}) const;
  std::string rex_meaning() const;
  FieldText vector_text() const;
  std::string modrm_meaning() const;
  std::string displacement_meaning() const;
  std::string constant_meaning() const;
  std::string from_next_instruction(int64_t distance) const;
  const char* byte_order() const { return field.size > 1 ? ", little-endian" : ""; }

  const x86::Instruction& instruction;
  const Encoding& encoding;
  const x86::EncodingField& field;
};

FieldText FieldWording::say(std::string_view name, std::string meaning,
                            std::initializer_list<size_t> groups) const {
  const auto bytes = instruction.bytes.span().subspan(field.offset, field.size);
  std::string bits = field.size == 1 ? fmt::format("{:08b}", bytes[0]) : "";
  size_t end = 0;
  for (const size_t group : groups) {
    end += group;
    if (end < bits.size()) bits.insert(end++, 1, ' ');
  }
  return {name, std::move(meaning), std::move(bits), bytes_text(bytes)};
}

std::string FieldWording::rex_meaning() const {
  std::string meaning;
  const auto add = [&](int bit, std::string_view what) {
    if (field.value & bit) meaning.append(meaning.empty() ? "" : "; ").append(what);
  };
  add(8, "W=1: 64-bit operands");
  add(4, "R=1: add 8 to reg");
  add(2, "X=1: add 8 to the index");
  add(1, "B=1: add 8 to r/m, the base or the opcode's register");
  return meaning.empty() ? "byte registers 4 to 7 are spl, bpl, sil and dil" : meaning;
}

FieldText FieldWording::vector_text() const {
  const std::string_view name = encoding.vector_form;
  if (field.kind == vector_start)
    return say(name, fmt::format("starts a prefix of {} bytes", encoding.vector_prefix_size));
  if (field.kind == vector_map)
    return say(name, "high bits of register numbers (inverted), and the opcode map", {3, 5});
  const std::string length = fmt::format("{}-bit vectors", encoding.vector_bits);
  if (field.kind == vector_operand) {
    const std::string operand = field.reg.empty()
                                    ? "no further register"
                                    : fmt::format("register {} (inverted)", field.reg);
    return say(name, name == "EVEX" ? operand : operand + "; " + length, {1, 4, 1, 2});
  }
  const std::string mask = field.reg.empty() ? "no mask"
                                             : fmt::format("mask {}, other lanes are {}", field.reg,
                                                           field.value & 0x80 ? "cleared" : "kept");
  return say(name, length + "; " + mask, {1, 2, 1, 1, 3});
}

std::string FieldWording::modrm_meaning() const {
  if (encoding.rm == Encoding::Rm::unused && field.reg.empty()) return "part of the opcode";
  const int64_t mod = field.value >> 6;
  std::string mode = "a register";
  std::string_view second = name_or(encoding.rm_register, "unused");
  if (encoding.rm == Encoding::Rm::memory) {
    mode = "memory";
    if (mod != 0) mode += fmt::format(" with a {}-byte displacement", encoding.displacement_size);
    second = encoding.has_sib ? "see the SIB byte" : name_or(encoding.base, "no register");
  }
  return fmt::format("mod={:02b}: {}; reg={:03b}: {}{}; r/m={:03b}: {}", mod, mode,
                     field.value >> 3 & 7, field.reg.empty() ? "picks " : "",
                     name_or(field.reg, instruction.mnemonic), field.value & 7, second);
}

// Two spaces tell a view where to wrap.
std::string FieldWording::from_next_instruction(int64_t distance) const {
  return fmt::format(", counted from the next instruction:  {:#x} {} {:#x} = {:#x}",
                     instruction.next_rip().value, distance < 0 ? '-' : '+', std::abs(distance),
                     instruction.target->value);
}

std::string FieldWording::displacement_meaning() const {
  std::string meaning = fmt::format("{:#x}{}", encoding.displacement, byte_order());
  if (encoding.displacement != field.value)
    meaning += fmt::format(" ({} times the operand's size)", field.value);
  const std::string_view addend = name_or(encoding.base, encoding.index);
  if (instruction.target)
    meaning += from_next_instruction(encoding.displacement);
  else if (!addend.empty())
    return fmt::format("{}, added to {} to make {}", meaning, addend,
                       encoding.is_accessed ? "a memory address" : "the result");
  return meaning + ", a memory address";
}

std::string FieldWording::constant_meaning() const {
  const auto bits = static_cast<uint64_t>(field.value);
  const bool is_negative = field.kind == signed_immediate && field.value < 0;
  const bool is_extended = is_negative && 8U * field.size < encoding.operand_bits;
  return "the constant " + (is_negative ? std::to_string(field.value) : std::to_string(bits)) +
         (bits > 9 ? fmt::format(" ({:#x})", x86::truncate(bits, field.size)) : "") + byte_order() +
         (is_extended ? ", extended with its sign" : "");
}

FieldText FieldWording::text() const {
  const std::string mnemonic(instruction.mnemonic);
  const std::string reg(field.reg);
  switch (field.kind) {
    case lock: return say("prefix", "lock: no other CPU can get between the read and the write");
    case operand_size: return say("prefix", "16-bit operands");
    case address_size:
      return say("prefix",
                 fmt::format("{}-bit addresses", 4 * word_size(instruction.architecture)));
    case fs_segment:
    case gs_segment:
      return say("prefix",
                 fmt::format("addresses count from the base of {}, the thread's own storage",
                             field.kind == fs_segment ? "fs" : "gs"));
    case no_track: return say("prefix", "the target need not be an endbr");
    case repeat: return say("prefix", "repeat, counting rcx down");
    case opcode_prefix: return say("prefix", "part of the opcode");
    case idle_prefix: return say("prefix", "no effect here");
    case rex: return say("REX", rex_meaning(), {4, 1, 1, 1, 1});
    case escape: return say("opcode", "leads to another table of opcodes");
    case opcode:
      return reg.empty() ? say("opcode", mnemonic)
                         : say("opcode", mnemonic + "; the last three bits say " + reg, {5, 3});
    case conditional_opcode:
      return say("opcode", mnemonic + "; the last four bits are the condition", {4, 4});
    case modrm: return say("ModRM", modrm_meaning(), {2, 3, 3});
    case sib:
      return say("SIB",
                 fmt::format("scale={:02b}: times {}; index={:03b}: {}; base={:03b}: {}",
                             field.value >> 6, 1 << (field.value >> 6), field.value >> 3 & 7,
                             name_or(encoding.index, "none"), field.value & 7,
                             name_or(encoding.base, "none")),
                 {2, 3, 3});
    case displacement: return say("displacement", displacement_meaning());
    case branch_offset:
      return say("displacement", fmt::format("{:#x}{}{}, the branch target", field.value,
                                             byte_order(), from_next_instruction(field.value)));
    case register_immediate: return say("immediate", "the first four bits say " + reg, {4, 4});
    case signed_immediate:
    case unsigned_immediate: return say("immediate", constant_meaning());
    default: return vector_text();
  }
}

}  // namespace

std::vector<FieldText> explain_encoding(const x86::Instruction& instruction) {
  const Encoding encoding = x86::take_apart(instruction);
  std::vector<FieldText> texts;
  texts.reserve(encoding.fields.size());
  for (const x86::EncodingField& field : encoding.fields)
    texts.push_back(FieldWording{instruction, encoding, field}.text());
  return texts;
}

}  // namespace ripwalk::output
