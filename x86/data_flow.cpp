#include "x86/data_flow.h"

#include <algorithm>

#include "x86/conditions.h"
#include "x86/effects.h"
#include "x86/locate.h"
#include "x86/state_area.h"

namespace ripwalk::x86 {
namespace {

using Kind = Transfer::Kind;

constexpr Port memory_port{};
constexpr uint64_t low_word = 0xff;

bool is_named(const Instruction& instruction, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, instruction.mnemonic) != names.end();
}

bool restores_registers(const Instruction& instruction) {
  return instruction.mnemonic.find("rstor") != std::string_view::npos;
}

bool is_mmx(const Port& port) { return port.name.starts_with("mm"); }

Port whole_port(Register reg) { return Port::of(whole_part(reg)); }

Port x87_port(size_t number) { return whole_port(Register::st0 + number % 8); }
size_t x87_number(const Port& port) { return index_of(port.reg) - index_of(Register::st0); }

Port port_of(const Operand& operand) {
  return operand.kind == Operand::Kind::reg ? Port::of(operand.part) : memory_port;
}

Port with_mask(Port port, uint64_t mask) {
  port.mask = mask;
  return port;
}

// A write to eax also clears the upper half of rax.
Transfer copy(const Operand& to, const Operand& from) {
  const Port port = port_of(to);
  return {Kind::copy, port.mask == 0xf ? with_mask(port, low_word) : port, {port_of(from)}};
}

std::vector<Port> inputs_of(const Instruction& instruction, const Semantics& semantics) {
  std::vector<Port> inputs;
  inputs.reserve(semantics.value_inputs.size());
  for (const RegisterPart& part : semantics.value_inputs) inputs.push_back(Port::of(part));
  if (!semantics.is_constant && std::ranges::any_of(instruction.memory, &MemoryOperand::read))
    inputs.push_back(memory_port);
  if (const uint64_t flags = semantics.flags_read & ~flag::direction;
      flags && instruction.quirk != Quirk::rep)
    inputs.push_back(Port::of_flags(flags));
  return inputs;
}

// What holds for each output that has no rule of its own: it is made from every input.
Transfer general_transfer(const Instruction& instruction, const Semantics& semantics) {
  if (instruction.flow == Flow::system_call) return {Kind::system_call};
  for (const Quirk quirk :
       {Quirk::cpuid, Quirk::timestamp, Quirk::cpu_number, Quirk::random, Quirk::tile})
    if (instruction.quirk == quirk) return {Kind::processor};
  Transfer transfer{.from = inputs_of(instruction, semantics)};
  if (transfer.from.empty() || instruction.mnemonic == "call") return {Kind::constant};
  // The source and the destination of `rep stos` and `rep lods` differ in length.
  if (semantics.is_copy && transfer.from.size() == 1 &&
      (instruction.quirk != Quirk::rep || instruction.mnemonic == "movs"))
    transfer.kind = is_named(instruction, {"movsx", "movsxd", "cbw", "cwde", "cdqe"})
                        ? Kind::signed_copy
                        : Kind::copy;
  return transfer;
}

// The outputs that take only some of the inputs.
Transfers special_transfers(const Instruction& instruction, const Semantics& semantics) {
  const auto& operands = semantics.operands;
  if (is_named(instruction, {"xchg", "fxch"}) && operands.size() >= 2)
    return {copy(operands[0], operands[1]), copy(operands[1], operands[0])};
  if (instruction.mnemonic.starts_with("cmov")) return {copy(operands[0], operands[1])};
  if (instruction.mnemonic == "leave")
    return {{Kind::computation, whole_port(Register::rsp), {whole_port(Register::rbp)}},
            {Kind::copy, whole_port(Register::rbp), {memory_port}}};

  // Compilers use these to join two words and store them at once.
  const bool joins_words = is_named(instruction, {"punpcklqdq", "unpcklpd", "vpunpcklqdq",
                                                  "vunpcklpd", "vmovlhps", "vmovhps", "vmovhpd"});
  const bool is_masked = std::ranges::any_of(
      semantics.value_inputs, [](const RegisterPart& part) { return is_word(part.reg); });
  if (!joins_words || is_masked || operands[0].part.size != 16) return {};
  const size_t last = std::ranges::count_if(operands, &Operand::visible) - 1;
  const Port to = Port::of(semantics.outputs[0].part);
  const auto word = [&](size_t i) { return with_mask(port_of(operands[i]), low_word); };
  return {{Kind::copy, with_mask(to, low_word), {word(last - 1)}},
          {Kind::copy, with_mask(to, low_word << 8), {word(last)}},
          {.kind = Kind::constant, .to = with_mask(to, to.mask >> 16 << 16), .incidental = true}};
}

// A `rep` moves its pointers on by its count, or until a comparison stops it.
Transfer pointer_step(const Instruction& instruction, const Port& pointer,
                      const Transfer& general) {
  Transfer step{Kind::computation, pointer, {pointer}};
  if (instruction.quirk != Quirk::rep) return step;
  if (!pointer.is(Register::rcx))
    step.from.push_back(Port::of(general_part(Register::rcx, instruction.address_size)));
  if (is_named(instruction, {"cmps", "scas"}))
    step.from.insert(step.from.end(), general.from.begin(), general.from.end());
  return step;
}

// Renames the x87 ports as Port describes, and adds the registers that only move along the stack.
void turn_x87_stack(const Instruction& instruction, uint32_t turn, Transfers& transfers) {
  const bool pushes = instruction.mnemonic.starts_with("fld") ||
                      is_named(instruction, {"fild", "fbld", "fptan", "fsincos", "fxtract"});
  std::array<uint64_t, 8> replaced{};
  for (Transfer& transfer : transfers) {
    // An MMX instruction turns the stack until mm0 is st0.
    for (Port& source : transfer.from)
      if (is_mmx(source)) source.reg = x87_port(x87_number(source) - turn).reg;
    Port& to = transfer.to;
    if (!is_x87(to.reg)) continue;
    if (is_mmx(to))
      to.mask = low_word;
    else if (!pushes && !restores_registers(instruction))
      to = x87_port(x87_number(to) - 1);
    // fptan and fsincos push nothing if the angle is too large.
    if (pushes && turn == 0) transfer.may_keep = true;
    if (!transfer.may_keep) replaced[x87_number(to)] = to.mask;
  }
  for (size_t i = 0; i < 8; ++i) {
    const Port to = x87_port(i);
    if (replaced[i] == 0)
      transfers.push_back({Kind::copy, to, {x87_port(i - turn)}, false, true});
    else if (replaced[i] != to.mask)  // a write to an MMX register fills the exponent with ones
      transfers.push_back({Kind::constant, with_mask(to, to.mask & ~replaced[i]), {}, false, true});
  }
}

std::vector<Port> controls_of(const Instruction& instruction, const Semantics& semantics) {
  std::vector<Port> controls;
  if (instruction.flow == Flow::conditional || instruction.quirk >= Quirk::cpuid)
    controls = inputs_of(instruction, semantics);
  if (const uint64_t flags = semantics.flags_read & (instruction.condition ? ~0U : flag::direction))
    controls.push_back(Port::of_flags(flags));
  if (instruction.quirk == Quirk::rep)
    controls.push_back(Port::of(general_part(Register::rcx, instruction.address_size)));
  for (const Register reg : instruction.written) {
    // The rounding mode is in the second byte.
    if (reg == Register::mxcsr) controls.push_back(with_mask(whole_port(reg), 2));
    if (reg == Register::fstat) controls.push_back(whole_port(Register::fctrl));
  }
  return controls;
}

}  // namespace

bool turns_x87_stack(const Instruction& instruction) {
  return std::ranges::count_if(instruction.written, is_x87) == 8;
}

Transfers transfers_of(const Instruction& instruction, const Semantics& semantics,
                       uint32_t x87_turn) {
  Transfers transfers = special_transfers(instruction, semantics);
  const Transfer general = general_transfer(instruction, semantics);
  const auto add = [&](const Port& to, bool may_keep) {
    transfers.push_back(
        {general.kind, to, general.from, may_keep && instruction.quirk != Quirk::rep});
  };
  const bool turns = turns_x87_stack(instruction);
  for (const RegisterWrite& output : semantics.outputs) {
    const Port to = Port::of(output.part);
    const bool only_turns = turns && is_x87(to.reg) && !restores_registers(instruction) &&
                            std::ranges::none_of(semantics.operands, [&](const Operand& operand) {
                              return operand.written && port_of(operand).is(to.reg);
                            });
    if (only_turns || std::ranges::any_of(transfers, [&](auto& t) { return t.to.is(to.reg); }))
      continue;
    if (output.pointer_step)
      transfers.push_back(pointer_step(instruction, to, general));
    else
      add(to, output.conditional);
  }
  if (semantics.flags_written != 0)
    add(Port::of_flags(semantics.flags_written), semantics.flags_conditional);
  if (instruction.flow == Flow::system_call ||
      std::ranges::any_of(instruction.memory, &MemoryOperand::written))
    add(memory_port, false);
  if (turns) turn_x87_stack(instruction, x87_turn, transfers);
  return transfers;
}

uint32_t destination_size(const Instruction& instruction) {
  return instruction.flow >= Flow::indirect_jump ? Decoded::of(instruction).operand_width / 8 : 0;
}

DataFlow::DataFlow(const Instruction& instruction, const Semantics& semantics)
    : variants{transfers_of(instruction, semantics)},
      controls(controls_of(instruction, semantics)),
      destination_size(x86::destination_size(instruction)),
      stores_hidden_state(saves_registers(instruction.mnemonic) ||
                          instruction.mnemonic == "fnstenv"),
      counter_size(instruction.address_size) {
  if (destination_size != 0) {
    const Operand& first = semantics.operands[0];
    if (instruction.flow == Flow::ret || !first.visible)
      destination = {Kind::copy, {}, {memory_port}};
    else if (first.kind != Operand::Kind::target)
      destination = {Kind::copy, {}, {port_of(first)}};
  }
  if (instruction.mnemonic.starts_with("cmov")) {
    choice = Choice::condition;
    condition = *instruction.condition;
    variants.push_back({copy(semantics.operands[0], semantics.operands[0])});
    variants[1][0].incidental = true;
  } else if (instruction.quirk == Quirk::rep) {
    choice = Choice::repetition;
    variants = {variants[0], variants[0], {}};
    if (instruction.mnemonic == "movs") repeated_copy_size = instruction.memory[0].size;
  } else if (has_state_area(instruction)) {
    state_area = instruction.memory[0];
    const Transfers general = std::move(variants[0]);
    variants = {state_area_transfers(instruction, general, x87_state | sse_state)};
    if (instruction.mnemonic.starts_with("fx")) return;
    choice = Choice::state_components;
    variants.clear();
    for (uint64_t asked = 0; asked <= fixed_state; ++asked)
      variants.push_back(state_area_transfers(instruction, general, asked));
    controls.push_back(Port::of(general_part(Register::rax, 4)));
  } else if (turns_x87_stack(instruction)) {
    choice = Choice::x87_turn;
    for (uint32_t turn = 1; turn < 8; ++turn)
      variants.push_back(transfers_of(instruction, semantics, turn));
  }
}

uint32_t DataFlow::variant_of(const Registers& before,
                              std::span<const RegisterValue> written) const {
  if (choice == Choice::none) return 0;
  if (choice == Choice::condition) return holds(condition, before[Register::rflags]) ? 0 : 1;
  if (choice == Choice::state_components) return before[Register::rax] & fixed_state;
  if (choice == Choice::repetition) {
    if (truncate(before[Register::rcx], counter_size) == 0) return no_iteration;
    return before[Register::rflags] & flag::direction ? downwards : upwards;
  }
  const auto status = std::ranges::find(written, Register::fstat, &RegisterValue::reg);
  if (status == written.end()) return 0;
  return ((before[Register::fstat] >> 11) - (status->value.word >> 11)) % 8;
}

uint64_t source_of_copied_byte(uint64_t offset, AddressRange from, AddressRange to,
                               uint32_t element_size, DataFlow::Repetition direction) {
  const bool is_down = direction == DataFlow::downwards;
  const auto in_copy_order = [&](uint64_t at) { return is_down ? to.size() - 1 - at : at; };
  // How far the writes run ahead of the reads. It wraps to a huge number if they run behind.
  const uint64_t lead = is_down ? from.start - to.start : to.start - from.start;
  uint64_t at = in_copy_order(offset);
  if (lead >= element_size) return in_copy_order(at % lead);
  // An element is read whole before it is written, so only its first `lead` bytes are fresh.
  while (at >= element_size && at % element_size < lead) at -= lead;
  return in_copy_order(at);
}

}  // namespace ripwalk::x86
