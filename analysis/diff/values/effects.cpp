#include "analysis/diff/values/effects.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/diff/wording.h"
#include "analysis/machine/number_in.h"

namespace ripwalk::analysis::diff {
namespace {

using x86::Operand;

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

std::string name_of(const Access& access, std::string_view nameless) {
  return access.var ? access.var->text : std::string(nameless);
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

NamedValues describe_register(const Effects& effects, const Both<RegisterValue>& values,
                              const Lanes& lanes) {
  if (values[0].reg == Register::rflags) {
    const uint64_t which = (values[0].value.word ^ values[1].value.word) & effects.defined_flags;
    return {"flags",
            {flags_text(values[0].value.word, which), flags_text(values[1].value.word, which)}};
  }
  Operand operand = written_operand(effects, values[0]);
  if (std::ranges::equal(bytes_of(operand, values[0]), bytes_of(operand, values[1])))
    operand = written_operand({}, values[0]);
  const Both<std::span<const uint8_t>> bytes = {bytes_of(operand, values[0]),
                                                bytes_of(operand, values[1])};
  NamedValues described{std::string(operand.part.name), bytes_text(bytes, lanes)};
  if (operand.floating && (operand.size == 4 || operand.size == 8))
    for (size_t side = 0; side < 2; ++side)
      described.values[side] = floating_text(number_in(bytes[side]), operand.size);
  return described;
}

}  // namespace

Effects Effects::of(const Site& site) {
  const auto instruction = x86::decode(site.bytes.span(), site.rip, site.architecture);
  if (!instruction) return {};
  Effects effects{x86::describe(*instruction)};
  effects.flow = {*instruction, effects.semantics};
  effects.defined_flags = effects.semantics.flags_written & ~instruction->undefined_flags;
  for (const x86::MemoryOperand& operand : instruction->memory)
    effects.has_computed_extent |= operand.extent == x86::Extent::computed;
  effects.noise = noise_made_by(instruction->quirk);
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
  count_ = 0;
  size_t next_read = 0;
  for (const Operand& operand : effects.semantics.operands) {
    if (!operand.visible || !operand.read || operand.size == 0 || operand.size > 8) continue;
    Value value{operand.part.name, {}, operand.size, operand.floating && operand.size >= 4};
    if (operand.kind == Operand::Kind::reg) {
      for (size_t side = 0; side < 2; ++side)
        value.bits[side] = number_in(lanes[side]
                                         ->registers()
                                         .bytes(operand.part.reg)
                                         .subspan(operand.part.offset, operand.size));
    } else if (operand.kind == Operand::Kind::memory &&
               next_read < std::min(steps[0]->read_count, steps[1]->read_count)) {
      const Name* const var = steps[0]->reads()[next_read].var;
      value.name = var ? std::string_view(var->text) : "memory";
      for (size_t side = 0; side < 2; ++side)
        if (const Access& read = steps[side]->reads()[next_read]; read.has_value)
          value.bits[side] = number_in(read.bytes());
      ++next_read;
    } else {
      continue;
    }
    const bool repeats = count_ != 0 && values_[count_ - 1].name == value.name && next_read < 2;
    if (!repeats && count_ < values_.size()) values_[count_++] = value;
  }
}

std::vector<NamedValues> OperandValues::describe(const Lanes& lanes) const {
  std::vector<NamedValues> described;
  for (const Value& value : std::span(values_).first(count_)) {
    const auto text = [&](size_t side) {
      return value.floating ? floating_text(value.bits[side], value.size)
                            : number_text(value.bits[side], value.size, lanes[side]->process());
    };
    described.push_back({std::string(value.name), {text(0), text(1)}});
  }
  return described;
}

std::vector<NamedValues> differing_addresses(const Effects& effects, const Lanes& lanes) {
  const Both<const Step*> steps = {lanes[0]->step(), lanes[1]->step()};
  const auto text = [&](size_t side, size_t index) -> std::string {
    if (index >= steps[side]->accesses().size()) return "nothing";
    const Access& access = steps[side]->accesses()[index];
    const ProcessState& process = lanes[side]->process();
    if (access.var && access.on_stack)
      return fmt::format("{:#x} (in {})", access.address.value, access.var->text);
    const std::string name = address_text(access.address, process);
    return name.empty() ? fmt::format("{:#x}", access.address.value) : name;
  };
  std::vector<NamedValues> values;
  const size_t count = std::max(steps[0]->accesses().size(), steps[1]->accesses().size());
  for (size_t i = 0; i < count && values.size() < 2; ++i)
    if (Both<std::string> texts = {text(0, i), text(1, i)}; texts[0] != texts[1])
      values.push_back({i < steps[0]->read_count ? "reads" : "writes", std::move(texts)});
  for (const x86::RegisterPart& part : effects.semantics.address_inputs) {
    if (!is_general(part.reg) || values.size() == most_values) continue;
    const auto input = [&](size_t side) {
      return number_text(part.value_in(lanes[side]->registers()), part.size,
                         lanes[side]->process());
    };
    if (input(0) != input(1)) values.push_back({std::string(part.name), {input(0), input(1)}});
  }
  return values;
}

std::vector<NamedValues> differing_values(const Effects& effects, const Lanes& lanes) {
  const Step& a = *lanes[0]->step();
  const Step& b = *lanes[1]->step();
  std::vector<NamedValues> values;
  const auto add = [&](NamedValues named) {
    const bool is_new = values.empty() || values.back().values != named.values;
    if (named.values[0] != named.values[1] && is_new && values.size() < most_values)
      values.push_back(std::move(named));
  };
  for (size_t i = 0; i < std::min(a.accesses().size(), b.accesses().size()); ++i) {
    const Access& in_a = a.accesses()[i];
    const Access& in_b = b.accesses()[i];
    if (in_a.has_value && in_b.has_value)
      add({name_of(in_a, i < a.read_count ? "read" : "written"),
           bytes_text({in_a.bytes(), in_b.bytes()}, lanes)});
  }
  for (const RegisterValue& in_a : a.registers())
    for (const RegisterValue& in_b : b.registers())
      if (in_a.reg == in_b.reg && (in_a.reg != Register::rsp || values.empty()))
        add(describe_register(effects, {in_a, in_b}, lanes));
  if (a.site->bytes != b.site->bytes) add({"instruction", {a.site->assembly, b.site->assembly}});
  return values;
}

std::string register_text(const Site& site, const RegisterValue& value,
                          const ProcessState& process) {
  const Operand operand = written_operand(Effects::of(site), value);
  const auto bytes = bytes_of(operand, value);
  return fmt::format("{}={}", operand.part.name,
                     number_text(number_in(bytes), bytes.size(), process));
}

}  // namespace ripwalk::analysis::diff
