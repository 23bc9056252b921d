#include "analysis/origins/data_flow.h"

#include <algorithm>

#include "analysis/words.h"
#include "x86/locate.h"

namespace ripwalk::analysis {
namespace {

using Kind = Transfer::Kind;
using Transfers = std::vector<Transfer>;
using x86::Instruction;
using x86::Operand;
using x86::Semantics;

constexpr Port memory_port{};

bool is_x87(Register reg) { return !is_word(reg) && !is_vector(reg); }

Port port_of(const Operand& operand) {
  return operand.kind == Operand::Kind::reg ? Port::of(operand.part) : memory_port;
}

// With the bytes that a write clears.
Port written_port(const Operand& operand, const Semantics& semantics) {
  if (operand.kind == Operand::Kind::reg)
    for (const x86::RegisterWrite& output : semantics.outputs)
      if (output.part.name == operand.part.name) return Port::of(output.part);
  return port_of(operand);
}

// `and eax,0` and `or eax,-1`, which compilers use as short moves.
bool is_saturating(const Instruction& instruction, const Semantics& semantics) {
  if (!is_any(instruction.mnemonic, {"and", "or"})) return false;
  const Operand& source = semantics.operands[1];
  const uint64_t absorbing =
      instruction.mnemonic == "and" ? 0 : x86::low_bits(8 * semantics.operands[0].size);
  return source.kind == Operand::Kind::immediate && source.value == absorbing;
}

std::vector<Port> inputs_of(const Instruction& instruction, const Semantics& semantics) {
  std::vector<Port> inputs;
  if (is_saturating(instruction, semantics)) return inputs;
  inputs.reserve(semantics.value_inputs.size());
  for (const x86::RegisterPart& part : semantics.value_inputs) inputs.push_back(Port::of(part));
  if (std::ranges::any_of(instruction.memory, &x86::MemoryOperand::read))
    inputs.push_back(memory_port);
  if (const uint64_t flags = semantics.flags_read & ~flag::direction)
    inputs.push_back(Port::of_flags(flags));
  if (instruction.mnemonic.find("xsave") != std::string_view::npos)
    for (size_t i = 0; i < 16; ++i)
      inputs.push_back({Port::Kind::reg, Register::vector0 + i, ~uint64_t{0},
                        register_name(Register::vector0 + i, 16)});
  return inputs;
}

// All but the `to`.
Transfer common_transfer(const Instruction& instruction, const Semantics& semantics) {
  using x86::Quirk;
  if (instruction.flow == Flow::system_call) return {Kind::system_call};
  for (const Quirk quirk :
       {Quirk::cpuid, Quirk::timestamp, Quirk::cpu_number, Quirk::random, Quirk::tile})
    if (instruction.quirk == quirk) return {Kind::processor};
  Transfer transfer{.from = inputs_of(instruction, semantics)};
  if (transfer.from.empty() || instruction.mnemonic == "call") return {Kind::constant};
  // One small source fills all that `rep stos` writes.
  if (semantics.is_copy && transfer.from.size() == 1 &&
      !(instruction.quirk == Quirk::rep && instruction.mnemonic == "stos"))
    transfer.kind = is_any(instruction.mnemonic, {"movsx", "movsxd", "cbw", "cwde", "cdqe"})
                        ? Kind::signed_copy
                        : Kind::copy;
  return transfer;
}

// Every result from every input.
Transfers plain_transfers(const Instruction& instruction, const Semantics& semantics,
                          int x87_pushes) {
  const Transfer common = common_transfer(instruction, semantics);
  Transfers transfers;
  const auto add = [&](const Port& to, bool may_keep) {
    transfers.push_back({common.kind, to, common.from, may_keep});
  };
  for (const x86::RegisterWrite& output : semantics.outputs) {
    const Port to = Port::of(output.part);
    const bool is_named = std::ranges::any_of(semantics.operands, [&](const Operand& operand) {
      return operand.kind == Operand::Kind::reg && operand.written && operand.part.reg == to.reg;
    });
    if (output.pointer_step)
      transfers.push_back({Kind::computation, to, {to}});
    else if (x87_pushes > 0 ? !is_x87(to.reg) || to.reg == Register::st0
                            : x87_pushes == 0 || is_named)
      add(to, output.conditional && instruction.quirk != x86::Quirk::rep);
  }
  if (semantics.flags_written != 0)
    add(Port::of_flags(semantics.flags_written),
        semantics.flags_conditional && instruction.quirk != x86::Quirk::rep);
  if (instruction.flow == Flow::system_call ||
      std::ranges::any_of(instruction.memory, &x86::MemoryOperand::written))
    add(memory_port, false);
  return transfers;
}

// How compilers join two words to store them at once.
Transfers joined_halves(const Semantics& semantics) {
  const auto half = [](const Operand& operand, uint64_t mask) {
    Port port = port_of(operand);
    port.mask = mask;
    return port;
  };
  const auto& operands = semantics.operands;
  const size_t last = std::ranges::count_if(operands, &Operand::visible) - 1;
  return {{Kind::copy, half(operands[0], 0xff), {half(operands[last - 1], 0xff)}},
          {Kind::copy, half(operands[0], 0xff00), {half(operands[last], 0xff)}}};
}

Transfers transfers_of(const Instruction& instruction, const Semantics& semantics, int x87_pushes) {
  const std::string_view name = instruction.mnemonic;
  const auto& operands = semantics.operands;
  const auto copy = [&](const Operand& to, const Operand& from) {
    return Transfer{Kind::copy, written_port(to, semantics), {port_of(from)}};
  };
  if (is_any(name, {"xchg", "fxch"}) && operands.size() >= 2)
    return {copy(operands[0], operands[1]), copy(operands[1], operands[0])};
  if (name.starts_with("cmov")) return {copy(operands[0], operands[1])};
  if (name == "leave") {
    const Port rbp = Port::of(x86::general_part(Register::rbp, 8));
    return {{Kind::computation, Port::of(x86::general_part(Register::rsp, 8)), {rbp}},
            {Kind::copy, rbp, {memory_port}}};
  }
  if (is_any(name.substr(name.starts_with('v')),
             {"punpcklqdq", "unpcklpd", "movlhps", "movhps", "movhpd"}) &&
      operands[0].kind == Operand::Kind::reg && operands[0].part.size == 16)
    return joined_halves(semantics);
  return plain_transfers(instruction, semantics, x87_pushes);
}

int x87_pushes_of(const Instruction& instruction) {
  const std::string_view name = instruction.mnemonic;
  const bool moves_top = std::ranges::count_if(instruction.written, is_x87) == 8;
  if (!moves_top || !name.starts_with('f') || is_any(name, {"fldenv", "fdecstp"})) return 0;
  if (name.starts_with("fld") || is_any(name, {"fild", "fbld"})) return 1;
  return name.ends_with("pp") ? -2 : name.ends_with('p') ? -1 : 0;
}

// The history of the stack pointer is every call and push so far, and explains no address.
bool cut_at_stack_pointer(Transfers& transfers, Register pointer) {
  bool cut = false;
  for (Transfer& transfer : transfers) {
    if (transfer.to.kind == Port::Kind::reg && transfer.to.reg == Register::rsp) continue;
    if (!std::erase_if(transfer.from, [&](const Port& port) {
          return port.kind == Port::Kind::reg && port.reg == pointer;
        }))
      continue;
    cut = true;
    transfer.kind = transfer.from.empty() ? Kind::stack_address : Kind::computation;
  }
  return cut;
}

}  // namespace

DataFlow::DataFlow(const Site& site) {
  const std::optional<Instruction> instruction =
      x86::decode(site.bytes.span(), site.rip, site.architecture);
  if (!instruction) return;
  const Semantics semantics = x86::describe(*instruction);
  for (const Register reg : instruction->written) outputs_.set(index_of(reg));
  x87_pushes_ = x87_pushes_of(*instruction);
  usual_ = transfers_of(*instruction, semantics, x87_pushes_);
  cut_at_stack_pointer(usual_, Register::rsp);
  if (instruction->flow >= Flow::indirect_jump &&
      (instruction->flow != Flow::call || semantics.operands[0].kind != Operand::Kind::target))
    destination_ = {
        Kind::copy,
        {},
        {instruction->flow == Flow::ret ? memory_port : port_of(semantics.operands[0])}};

  if (instruction->mnemonic.starts_with("cmov")) {
    test_ = Test::condition_fails;
    condition_ = *instruction->condition;
  } else if (instruction->quirk == x86::Quirk::rep) {
    test_ = Test::no_iteration;
  } else if (variant_ = usual_;
             instruction->mnemonic != "push" && cut_at_stack_pointer(variant_, Register::rbp)) {
    test_ = Test::rbp_is_frame_pointer;
  } else {
    variant_ = Transfers();
  }
}

bool DataFlow::passes_test(const ThreadState& before, const Step& step) const {
  const Registers& registers = before.registers.values;
  switch (test_) {
    case Test::condition_fails: return !x86::holds(condition_, registers[Register::rflags]);
    case Test::no_iteration: return step.detail && step.detail->rep == 0;
    default:
      return registers[Register::rbp] + 2 * word_size(step.site->architecture) ==
             before.calls.innermost(*step.site, registers).cfa.value;
  }
}

}  // namespace ripwalk::analysis
