#include "analysis/diff/values/effects.h"

#include <algorithm>

#include "analysis/diff/evidence.h"
#include "analysis/machine/number_in.h"
#include "x86/decoded_site.h"

namespace ripwalk::analysis::diff {
namespace {

using x86::Operand;
using Role = ValuePair::Role;

constexpr size_t most_values = 4;

std::optional<Noise> noise_made_by(x86::Quirk quirk) {
  switch (quirk) {
    case x86::Quirk::timestamp: return Noise::clock;
    case x86::Quirk::random: return Noise::random;
    case x86::Quirk::cpuid:
    case x86::Quirk::cpu_number: return Noise::processor;
    default: return std::nullopt;
  }
}

std::string name_of(const Access& access) { return access.var ? access.var->text : ""; }

TypeKind type_of(const Operand& operand) {
  const bool is_float = operand.floating && (operand.size == 4 || operand.size == 8);
  return is_float ? TypeKind::floating : TypeKind::unknown;
}

// The operand that is written to the register, else all of it.
Operand written_operand(const Effects& effects, const RegisterValue& value) {
  for (const Operand& operand : effects.semantics.operands)
    if (operand.kind == Operand::Kind::reg && operand.written && operand.part.reg == value.reg &&
        operand.size != 0)
      return operand;
  return {.size = value.size,
          .part = {value.reg, 0, value.size, register_name(value.reg, value.size)}};
}

std::span<const uint8_t> bytes_of(const Operand& operand, const RegisterValue& value) {
  const auto bytes = value.bytes().subspan(operand.part.offset);
  return bytes.first(std::min<size_t>(operand.size, bytes.size()));
}

ValuePair describe_register(const Effects& effects, const Both<RegisterValue>& values,
                            const Lanes& lanes) {
  if (values[0].reg == Register::rflags) {
    const uint64_t which = (values[0].value.word ^ values[1].value.word) & effects.defined_flags;
    return {
        Role::flags,
        {Flags{values[0].value.word & which, which}, Flags{values[1].value.word & which, which}}};
  }
  Operand operand = written_operand(effects, values[0]);
  if (std::ranges::equal(bytes_of(operand, values[0]), bytes_of(operand, values[1])))
    operand = written_operand({}, values[0]);
  return {Role::operand,
          byte_values({bytes_of(operand, values[0]), bytes_of(operand, values[1])}, lanes,
                      {.type = type_of(operand), .mnemonic = effects.mnemonic}),
          std::string(operand.part.name)};
}

}  // namespace

Effects Effects::of(const Site& site) {
  x86::DecodedSite decoded(site);
  if (!decoded.is_valid()) return {};
  const x86::Instruction& instruction = decoded.instruction;
  Effects effects{std::move(decoded.semantics)};
  effects.flow = {instruction, effects.semantics};
  effects.mnemonic = instruction.mnemonic;
  effects.defined_flags = effects.semantics.flags_written & ~instruction.undefined_flags;
  for (const x86::MemoryOperand& operand : instruction.memory)
    effects.has_computed_extent |= operand.extent == x86::Extent::computed;
  effects.noise = noise_made_by(instruction.quirk);
  if (effects.flow.stores_hidden_state) effects.noise = Noise::leftover;
  return effects;
}

const x86::RegisterWrite* Effects::output(Register reg) const {
  for (const x86::RegisterWrite& write : semantics.outputs)
    if (write.part.reg == reg) return &write;
  return nullptr;
}

void OperandValues::take(const Effects& effects, const Lanes& lanes) {
  const Both<const Step*> steps = {lanes[0]->step(), lanes[1]->step()};
  mnemonic_ = effects.mnemonic;
  count_ = 0;
  size_t next_read = 0;
  for (const Operand& operand : effects.semantics.operands) {
    if (!operand.visible || !operand.read || operand.size == 0 || operand.size > 8) continue;
    Taken value{&operand};
    if (operand.kind == Operand::Kind::reg) {
      for (size_t side = 0; side < 2; ++side)
        value.bits[side] = number_in(lanes[side]
                                         ->registers()
                                         .bytes(operand.part.reg)
                                         .subspan(operand.part.offset, operand.size));
    } else if (operand.kind == Operand::Kind::memory &&
               next_read < std::min(steps[0]->read_count, steps[1]->read_count)) {
      value.read = steps[0]->reads()[next_read];
      for (size_t side = 0; side < 2; ++side)
        if (const Access& read = steps[side]->reads()[next_read]; read.has_value)
          value.bits[side] = number_in(read.bytes());
      ++next_read;
    } else {
      continue;
    }
    const bool repeats = count_ != 0 && operand.kind == Operand::Kind::reg &&
                         values_[count_ - 1].operand->part.name == operand.part.name;
    if (!repeats && count_ < values_.size()) values_[count_++] = value;
  }
}

std::vector<ValuePair> OperandValues::describe(const Site& site, const Lanes& lanes) const {
  std::vector<ValuePair> described;
  for (const Taken& taken : std::span(values_).first(count_)) {
    const Operand& operand = *taken.operand;
    const bool is_register = operand.kind == Operand::Kind::reg;
    const TypeKind type =
        is_register || operand.floating ? type_of(operand) : type_of(taken.read, site, *lanes[0]);
    const auto value = [&](size_t side) {
      return number_value({taken.bits[side], operand.size, type, mnemonic_},
                          lanes[side]->process());
    };
    described.push_back({Role::operand,
                         {value(0), value(1)},
                         is_register ? std::string(operand.part.name) : name_of(taken.read)});
  }
  return described;
}

std::vector<ValuePair> differing_addresses(const Effects& effects, const Lanes& lanes) {
  const Both<const Step*> steps = {lanes[0]->step(), lanes[1]->step()};
  const auto address = [&](size_t side, size_t index) -> Value {
    if (index >= steps[side]->accesses().size()) return {};
    const Access& access = steps[side]->accesses()[index];
    if (access.var && access.on_stack)
      return Pointer{access.address, AddressKind::stack, access.var->text};
    return address_value(access.address, lanes[side]->process());
  };
  std::vector<ValuePair> values;
  const size_t count = std::max(steps[0]->accesses().size(), steps[1]->accesses().size());
  for (size_t i = 0; i < count && values.size() < 2; ++i)
    if (const Both<Value> both = {address(0, i), address(1, i)}; both[0] != both[1])
      values.push_back(
          {i < steps[0]->read_count ? Role::read_address : Role::written_address, both});
  for (const x86::RegisterPart& part : effects.semantics.address_inputs) {
    if (!is_general(part.reg) || values.size() == most_values) continue;
    const auto input = [&](size_t side) {
      return number_value({part.value_in(lanes[side]->registers()), part.size},
                          lanes[side]->process());
    };
    if (input(0) != input(1))
      values.push_back({Role::operand, {input(0), input(1)}, std::string(part.name)});
  }
  return values;
}

std::vector<ValuePair> differing_values(const Effects& effects, const Lanes& lanes) {
  const Step& a = *lanes[0]->step();
  const Step& b = *lanes[1]->step();
  std::vector<ValuePair> values;
  const auto add = [&](ValuePair named) {
    const bool is_new = values.empty() || values.back().values != named.values;
    if (named.values[0] != named.values[1] && is_new && values.size() < most_values)
      values.push_back(std::move(named));
  };
  for (size_t i = 0; i < std::min(a.accesses().size(), b.accesses().size()); ++i) {
    const Access& in_a = a.accesses()[i];
    const Access& in_b = b.accesses()[i];
    if (in_a.has_value && in_b.has_value)
      add({i < a.read_count ? Role::read : Role::written,
           byte_values({in_a.bytes(), in_b.bytes()}, lanes,
                       {.type = type_of(in_a, *a.site, *lanes[0]), .mnemonic = effects.mnemonic}),
           name_of(in_a)});
  }
  for (const RegisterValue& in_a : a.registers())
    for (const RegisterValue& in_b : b.registers())
      if (in_a.reg == in_b.reg && (in_a.reg != Register::rsp || values.empty()))
        add(describe_register(effects, {in_a, in_b}, lanes));
  if (a.site->bytes != b.site->bytes && a.site->assembly != b.site->assembly)
    add({Role::instruction, {a.site, b.site}});
  return values;
}

NamedValue written_register(const Site& site, const RegisterValue& value,
                            const ProcessState& process) {
  const Effects effects = Effects::of(site);
  const Operand operand = written_operand(effects, value);
  const auto bytes = bytes_of(operand, value);
  return {
      std::string(operand.part.name),
      number_value({number_in(bytes), static_cast<uint32_t>(bytes.size()), {}, effects.mnemonic},
                   process)};
}

}  // namespace ripwalk::analysis::diff
