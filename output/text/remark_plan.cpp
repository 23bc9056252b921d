#include "output/text/remark_plan.h"

#include <algorithm>
#include <bit>

#include "analysis/words.h"
#include "x86/data_flow.h"

namespace ripwalk::output {
namespace {

using analysis::is_any;
using x86::Instruction;
using x86::Operand;
using x86::Semantics;
using Form = RemarkPlan::Form;

constexpr uint32_t main_flags = flag::zero | flag::sign | flag::overflow | flag::carry;

bool starts_with_one_of(std::string_view name, std::initializer_list<std::string_view> stems) {
  return std::ranges::any_of(stems, [&](std::string_view stem) { return name.starts_with(stem); });
}

struct VectorUse {
  Lanes lanes;
  uint8_t scalar_size = 0;
};

// The mnemonic's ending says what the elements are, but moves and logic are used on anything.
VectorUse vector_use(std::string_view name) {
  if (name.starts_with('v')) name.remove_prefix(1);
  if (name == "movd") return {{}, 4};
  if (name == "movq") return {{}, 8};
  if (name.starts_with('p')) {
    const size_t letter = std::string_view("bwdq").find(name.back());
    const bool tells = letter != std::string_view::npos && !name.ends_with("dq") &&
                       !starts_with_one_of(name, {"pand", "por", "pxor", "pternlog", "pshuf"});
    return {{static_cast<uint8_t>(tells ? 1 << letter : 0)}};
  }
  const bool is_single = name.ends_with("ss") || name.ends_with("ps");
  if (!is_single && !name.ends_with("sd") && !name.ends_with("pd")) return {};
  const uint8_t size = is_single ? 4 : 8;
  const bool is_scalar = name[name.size() - 2] == 's' && !name.starts_with("broadcast");
  if (name.starts_with("cmp")) return {{size}, is_scalar ? size : uint8_t{0}};
  if (is_scalar) return {{size, true}, size};
  if (starts_with_one_of(name, {"mov", "and", "or", "xor", "shuf", "unpck"}))
    return {{.may_be_doubles = !is_single}};
  return {{size, true}};
}

ShownRegister shown(const Instruction& instruction, const Semantics& semantics,
                    const x86::RegisterWrite& write) {
  const Register reg = write.part.reg;
  const auto named = std::ranges::find_if(semantics.operands, [&](const Operand& operand) {
    return operand.kind == Operand::Kind::reg && operand.written && operand.part.reg == reg;
  });
  if (named == semantics.operands.end() || (is_general(reg) && write.pointer_step))
    return {is_general(reg) ? x86::general_part(reg, word_size(instruction.architecture))
                            : write.part};
  ShownRegister result{named->part,
                       named->read && !semantics.is_constant &&
                           !starts_with_one_of(instruction.mnemonic, {"cvt", "leave"})};
  if (const uint8_t scalar = vector_use(instruction.mnemonic).scalar_size; scalar && is_vector(reg))
    result.part.size = scalar;
  return result;
}

std::vector<ShownRegister> shown_registers(const Instruction& instruction,
                                           const Semantics& semantics) {
  std::vector<ShownRegister> registers;
  const bool turns = x86::turns_x87_stack(instruction);
  for (const x86::RegisterWrite& write : semantics.outputs) {
    const Register reg = write.part.reg;
    const bool is_status = reg == Register::fstat || (turns && reg == Register::fctrl) ||
                           (reg == Register::mxcsr && !instruction.mnemonic.ends_with("mxcsr"));
    if (!is_status && !(turns && x86::is_x87(reg)))
      registers.push_back(shown(instruction, semantics, write));
  }
  // When the x87 stack turns, all eight registers are written, but only the results are news.
  // st7 is then what was just popped.
  if (turns)
    for (const x86::Transfer& transfer : x86::transfers_of(instruction, semantics))
      if (const x86::Port& to = transfer.to;
          x86::is_x87(to.reg) && !transfer.incidental && to.name != "st7")
        registers.push_back({{to.reg, 0, static_cast<uint8_t>(std::popcount(to.mask)), to.name}});
  // It is no use to list a whole state, as vzeroall and xrstor write it.
  if (std::ranges::count_if(registers, [](auto& one) { return !is_word(one.part.reg); }) >= 7)
    return {};
  // What was popped matters more than the stack pointer.
  if (registers.size() == 2 && registers[0].part.reg == Register::rsp)
    std::swap(registers[0], registers[1]);
  return registers;
}

void plan_comparison(const Instruction& instruction, const Semantics& semantics, RemarkPlan& plan) {
  using Kind = Comparison::Kind;
  const std::string_view name = instruction.mnemonic;
  const auto& operands = semantics.operands;
  if (name == "cmp" || name == "sub") {
    plan.comparison = Kind::integers;
    plan.operands = {operands[0], operands[1]};
  } else if (name == "test") {
    const bool with_itself =
        operands[1].kind == Operand::Kind::reg && operands[0].part.name == operands[1].part.name;
    plan.comparison = with_itself ? Kind::integers : Kind::bits;
    plan.operands.assign(operands.begin(), operands.begin() + (with_itself ? 1 : 2));
  } else if (name.find("comi") != std::string_view::npos) {
    plan.comparison = Kind::floats;
    plan.operands = {operands[0], operands[1]};
    plan.flags_shown = flag::zero | flag::carry | flag::parity;
  } else if (is_any(name, {"add", "inc", "dec", "neg", "and", "or", "xor"})) {
    plan.comparison = Kind::result;
    plan.operands = {operands[0]};
  }
}

std::string note_on_memory(const Instruction& instruction, const Semantics& semantics) {
  const bool is_wide = instruction.architecture == Architecture::x86_64;
  if (instruction.mnemonic == "call") return "return address";
  if (instruction.mnemonic == "push" && semantics.operands[0].kind == Operand::Kind::reg) {
    const x86::RegisterPart& part = semantics.operands[0].part;
    const bool is_kept = part.reg == Register::rbp ||
                         (is_wide && (part.reg == Register::rbx ||
                                      (part.reg >= Register::r12 && is_general(part.reg))));
    return is_kept ? "saved " + std::string(part.name) : "";
  }
  // Where glibc and musl keep it in a thread's control block.
  const bool is_canary = std::ranges::any_of(instruction.memory, [&](const x86::MemoryOperand& m) {
    return m.segment_base && !m.base && !m.index && m.displacement == (is_wide ? 0x28 : 0x14);
  });
  return is_canary ? "the stack canary" : "";
}

Form form_of(const Instruction& instruction, const RemarkPlan& plan) {
  switch (instruction.flow) {
    case Flow::conditional: return Form::branch;
    case Flow::system_call: return Form::system_call;
    case Flow::indirect_jump: return Form::jump;
    case Flow::call: return Form::call;
    case Flow::ret: return Form::ret;
    default: break;
  }
  if (is_any(instruction.mnemonic, {"push", "pushf", "call"})) return Form::push;
  const bool writes_memory = std::ranges::any_of(instruction.memory, &x86::MemoryOperand::written);
  return plan.flags_written && plan.registers.empty() && !writes_memory ? Form::compare
                                                                        : Form::general;
}

}  // namespace

RemarkPlan RemarkPlan::of(const x86::DecodedSite& decoded) {
  if (!decoded.is_valid()) return {};
  const auto& [site, instruction, semantics] = decoded;
  const uint32_t defined = semantics.flags_written & ~instruction.undefined_flags;
  // What movhps loads can't be read off the register, whose low half stays.
  const bool fills_high_half = !semantics.outputs.empty() && semantics.outputs[0].part.offset == 8;
  RemarkPlan plan{
      .registers = shown_registers(instruction, semantics),
      .condition = instruction.condition,
      .flags_read = semantics.flags_read,
      .flags_written = semantics.flags_written,
      .flags_undefined = instruction.undefined_flags,
      .flags_shown = semantics.is_constant ? 0 : defined & uint32_t{main_flags | flag::direction},
      .destination_size = x86::destination_size(instruction),
      .is_copy = (semantics.is_copy && !fills_high_half) || instruction.mnemonic == "leave",
      .is_conditional_move = instruction.mnemonic.find("cmov") <= 1,
      .names_locals = instruction.mnemonic == "lea",
      .radix = radix_of(instruction.mnemonic),
      .lanes = vector_use(instruction.mnemonic).lanes,
      .note = note_on_memory(instruction, semantics),
      .stack_slot = site.architecture == Architecture::x86_64 ? "[rsp]" : "[esp]"};
  if (plan.note.ends_with("bp")) plan.radix = Radix::address;
  plan.form = form_of(instruction, plan);
  plan_comparison(instruction, semantics, plan);
  // A result shows its own sign.
  if (plan.form != Form::compare) plan.flags_shown &= ~flag::sign;

  const auto memory = std::ranges::find(semantics.operands, Operand::Kind::memory, &Operand::kind);
  if (memory != semantics.operands.end()) {
    if (memory->floating && memory->size == memory->element_size)
      plan.memory_lanes = {static_cast<uint8_t>(memory->size), true};
    else if (memory->size > 8 && instruction.mnemonic.find("cvt") == std::string_view::npos)
      plan.memory_lanes = plan.lanes;
  }

  if (plan.form == Form::call || plan.form == Form::jump) {
    const bool through_register =
        semantics.operands[0].kind == Operand::Kind::reg && semantics.operands[0].visible;
    if (through_register) plan.operands = {semantics.operands[0]};
  }
  return plan;
}

}  // namespace ripwalk::output
