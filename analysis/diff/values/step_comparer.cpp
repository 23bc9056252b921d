#include "analysis/diff/values/step_comparer.h"

#include <algorithm>
#include <cstring>

#include "analysis/diff/evidence.h"
#include "analysis/moment/place.h"

namespace ripwalk::analysis::diff {
namespace {

bool are_equal(const Datum& a, const Datum& b, size_t size) {
  return size <= 8 ? a.word == b.word : std::memcmp(a.data, b.data, size) == 0;
}

// A value that one side lacks can't be compared.
bool values_agree(const Access& a, const Access& b) {
  return !a.has_value || !b.has_value || are_equal(a.value, b.value, a.size);
}

bool touch_alike(const Step& a, const Step& b) {
  return a.read_count == b.read_count &&
         std::ranges::equal(a.accesses(), b.accesses(), {}, &Access::size, &Access::size);
}

bool write_same_registers(const Step& a, const Step& b) {
  return std::ranges::equal(a.registers(), b.registers(), {}, &RegisterValue::reg,
                            &RegisterValue::reg);
}

bool agree(const Step& a, const Step& b) {
  const auto same_register = [](const RegisterValue& x, const RegisterValue& y) {
    return x.reg == y.reg && are_equal(x.value, y.value, std::min(x.size, y.size));
  };
  const auto same_access = [](const Access& x, const Access& y) {
    return x.address == y.address && x.size == y.size && values_agree(x, y);
  };
  return a.site->bytes == b.site->bytes && a.read_count == b.read_count &&
         std::ranges::equal(a.registers(), b.registers(), same_register) &&
         std::ranges::equal(a.accesses(), b.accesses(), same_access);
}

uint64_t written_mask(const x86::Transfers& transfers, Register reg) {
  uint64_t mask = 0;
  for (const x86::Transfer& transfer : transfers)
    if (transfer.to.is(reg)) mask |= transfer.to.mask;
  return mask;
}

}  // namespace

void StepComparer::compare(InstructionKey point) {
  const Step& a = *lanes_[0]->step();
  const Step& b = *lanes_[1]->step();
  if (!agree(a, b)) return compare_closely({point, a, b, effects_of(*a.site)});
  for (const Access& write : a.writes()) labels_.note_write(write, Label::written);
}

void StepComparer::compare_closely(const Pair& pair) {
  if (!touch_alike(pair.a, pair.b) || !write_same_registers(pair.a, pair.b)) {
    Cause inputs = register_cause(pair.effects);
    inputs.add(cause_in(pair.effects.semantics.address_inputs));
    const Level kind = touch_alike(pair.a, pair.b) ? Level::data : Level::address;
    const Label label = note(pair, kind, inputs.label());
    for (size_t side = 0; side < 2; ++side) labels_.follow_alone(side, label);
    return;
  }

  Cause seen;  // of all that the two records show differently
  const std::optional<Label> elsewhere = compare_addresses(pair, seen);
  const Level kind_of_noise = seen.any() ? Level::address : Level::data;
  Cause reads = read_cause(pair, elsewhere);
  const x86::DataFlow& flow = pair.effects.flow;
  Inputs inputs{flow.variants[flow.variant_of(lanes_[0]->registers(), pair.a.registers())], reads,
                steering_cause(pair.effects)};
  // Generated code has the labels of the stores that made it.
  if (const Site& site = *pair.a.site; site.bytes != pair.b.site->bytes) {
    const Label code = labels_.process().memory.highest({site.rip, site.next_rip()});
    reads.add(code);
    inputs.steering.add(code);
  }
  for (const Access& read : pair.a.reads())
    if (const Label label =
            read.has_value ? Label::unseen : labels_.of_unrecorded(read, *pair.a.site);
        is_explained(label))
      inputs.memory.add(label);
  seen.add(reads);
  outputs_.clear();
  for (size_t i = 0; i < pair.a.register_count; ++i)
    seen.add(outputs_.emplace_back(register_output(pair, i, inputs)));
  for (size_t i = 0; i < pair.a.write_count; ++i)
    seen.add(outputs_.emplace_back(memory_output(pair, i, inputs)));

  Label label = seen.label();
  if (elsewhere && is_real(*elsewhere))
    label = *elsewhere;
  else if (seen.any())
    label = note(pair, noise_of(label) ? kind_of_noise : Level::data, label);
  for (std::optional<Label>& output : outputs_)
    if (output && !is_explained(*output)) output = label;
  if (reads.any()) {
    last_read_step_ = lanes_[0]->number();
    last_read_ = is_explained(reads.label()) ? reads.label() : label;
  }

  for (size_t i = 0; i < pair.a.register_count; ++i)
    label_register(pair, i, inputs.transfers, outputs_[i]);
  for (size_t i = 0; i < pair.a.write_count; ++i) {
    const Label written = outputs_[pair.a.register_count + i].value_or(Label::written);
    labels_.note_write(pair.a.writes()[i], elsewhere ? std::max(written, *elsewhere) : written);
  }
  if (!elsewhere) return;
  for (const Access& write : pair.b.writes()) {
    const AddressRange in_a = range_at(labels_.layout().in_a(write.address), write.size);
    labels_.note_write(in_a, std::max({labels_.process().memory.highest(in_a), *elsewhere, label}));
  }
}

Cause StepComparer::cause_in(std::span<const x86::RegisterPart> inputs) {
  Cause cause;
  for (const x86::RegisterPart& part : inputs)
    cause.add(labels_.of_register(part.reg, mask_of(part)));
  return cause;
}

// Nothing for memory, whose cause comes from the step's reads.
Cause StepComparer::cause_in(const x86::Port& port) {
  Cause cause;
  if (port.is_flags()) {
    if ((lanes_[0]->registers()[port.reg] ^ lanes_[1]->registers()[port.reg]) & port.mask)
      cause.add(labels_[port.reg]);
  } else if (port.kind == x86::Port::Kind::reg) {
    cause.add(labels_.of_register(port.reg, port.mask));
  }
  return cause;
}

Cause StepComparer::steering_cause(const Effects& effects) {
  Cause cause;
  for (const x86::Port& port : effects.flow.controls) cause.add(cause_in(port));
  if (effects.noise) cause.add(label_of(*effects.noise));
  return cause;
}

Cause StepComparer::cause_of(const x86::Transfer& transfer, const Inputs& inputs) {
  Cause cause = inputs.steering;
  for (const x86::Port& port : transfer.from)
    cause.add(port.kind == x86::Port::Kind::memory ? inputs.memory : cause_in(port));
  if (transfer.may_keep) cause.add(cause_in(transfer.to));
  return cause;
}

// Of all the registers that the instruction reads, for a difference that belongs to no one output.
Cause StepComparer::register_cause(const Effects& effects) {
  Cause cause = steering_cause(effects);
  cause.add(cause_in(effects.semantics.value_inputs));
  cause.add(cause_in(x86::Port::of_flags(effects.semantics.flags_read)));
  return cause;
}

// Gives a label if the steps touch different things. Real ones are noted here.
std::optional<Label> StepComparer::compare_addresses(const Pair& pair, Cause& seen) {
  bool elsewhere = false;
  for (size_t i = 0; i < pair.a.accesses().size(); ++i) {
    const Both<uint64_t> addresses = {pair.a.accesses()[i].address.value,
                                      pair.b.accesses()[i].address.value};
    if (addresses[0] == addresses[1]) continue;
    seen.add(moved);
    elsewhere |= !labels_.are_same_pointer(addresses);
  }
  if (!elsewhere) return std::nullopt;
  Cause cause = cause_in(pair.effects.semantics.address_inputs);
  // A mask or a bit's number chooses the address too.
  if (!cause.any() || pair.effects.has_computed_extent) cause.add(register_cause(pair.effects));
  // What serves as an address is no leftover.
  const Label label = cause.label() == leftover ? Label::unseen : cause.label();
  if (!noise_of(label)) return note(pair, Level::address, label);
  seen.add(label);
  return label;
}

Cause StepComparer::read_cause(const Pair& pair, std::optional<Label> elsewhere) {
  Cause cause;
  for (size_t i = 0; i < pair.a.read_count; ++i) {
    const Both<const Access*> reads = {&pair.a.reads()[i], &pair.b.reads()[i]};
    if (values_agree(*reads[0], *reads[1])) continue;
    const Label label = labels_.of_read(reads, *pair.a.site);
    cause.add(std::max(label, elsewhere.value_or(label)));
  }
  return cause;
}

// Nothing if what the instruction defines of the register is equal.
std::optional<Label> StepComparer::register_output(const Pair& pair, size_t index,
                                                   const Inputs& inputs) {
  const RegisterValue& a = pair.a.registers()[index];
  const RegisterValue& b = pair.b.registers()[index];
  if (are_equal(a.value, b.value, std::min(a.size, b.size))) return std::nullopt;
  Cause cause;
  for (const x86::Transfer& transfer : inputs.transfers)
    if (transfer.to.is(a.reg)) cause.add(cause_of(transfer, inputs));
  const uint64_t written = written_mask(inputs.transfers, a.reg);
  if (a.reg == Register::rflags) {
    if (((a.value.word ^ b.value.word) & written & pair.effects.defined_flags) == 0)
      return std::nullopt;
    comparison_ = pair.a.site;
    comparison_step_ = lanes_[0]->number();
    compared_.take(pair.effects, lanes_);
    return cause.label();
  }
  const bool keeps_some = !is_word(a.reg) || (written & 0xff) != 0xff;
  if (keeps_some &&
      (differing_bytes(a.bytes(), b.bytes()) & (written | ~labels_.differing_bytes(a.reg))) == 0)
    return std::nullopt;
  return is_word(a.reg) ? word_output({a.value.word, b.value.word}, cause) : cause.label();
}

std::optional<Label> StepComparer::memory_output(const Pair& pair, size_t index,
                                                 const Inputs& inputs) {
  Cause cause;
  for (const x86::Transfer& transfer : inputs.transfers)
    if (transfer.to.kind == x86::Port::Kind::memory) cause.add(cause_of(transfer, inputs));
  const Access& a = pair.a.writes()[index];
  const Access& b = pair.b.writes()[index];
  if (!a.has_value && is_explained(cause.label())) return cause.label();
  if (values_agree(a, b)) return std::nullopt;
  const bool is_word = a.size == word_size(pair.a.site->architecture);
  if (!is_word) return cause.label();
  const Both<uint64_t> values = {a.value.word, b.value.word};
  // The layout tells a pointer wherever unseen code takes it, but not what is computed from one.
  if (cause.label() == moved && !labels_.are_same_pointer(values))
    labels_.run().remember(values, moved);
  return word_output(values, cause);
}

Label StepComparer::word_output(Both<uint64_t> values, const Cause& cause) {
  return cause.label() == moved || labels_.are_same_pointer(values) ? moved : cause.label();
}

// The bytes or flags that the instruction leaves alone may still differ for their old reason.
void StepComparer::label_register(const Pair& pair, size_t index, const x86::Transfers& transfers,
                                  std::optional<Label> label) {
  const RegisterValue& a = pair.a.registers()[index];
  const RegisterValue& b = pair.b.registers()[index];
  const uint64_t differing = a.reg == Register::rflags ? a.value.word ^ b.value.word
                                                       : differing_bytes(a.bytes(), b.bytes());
  const bool rest_differs = (differing & ~written_mask(transfers, a.reg)) != 0;
  Label& held = labels_[a.reg];
  const Label fresh = label.value_or(leftover);
  held = rest_differs ? std::max(label ? fresh : Label::unseen, held) : fresh;
  if (label && is_general(a.reg) && held != moved)
    labels_.run().remember({a.value.word, b.value.word}, held);
}

Label StepComparer::note(const Pair& pair, Level kind, Label cause) {
  const Findings::Mismatch mismatch{
      kind, pair.point, {lanes_[0]->number(), lanes_[1]->number()}, cause};
  return findings_.note(mismatch, [&](Findings::Entry& entry) {
    Difference& difference = entry.difference;
    place_at_heads(difference, lanes_);
    if (kind == Level::address) difference.values = differing_addresses(pair.effects, lanes_);
    if (difference.values.empty()) difference.values = differing_values(pair.effects, lanes_);
    entry.source = source_of(pair);
    if (!is_explained(cause) && kind == Level::data &&
        entry.source.kind != Source::Kind::instruction)
      difference.origin = {entry.source, difference.at[0]};
  });
}

// Where a step that differs for no known reason took its value from.
Source StepComparer::source_of(const Pair& pair) {
  using enum Source::Kind;
  const Site& site = *pair.a.site;
  if (site.assembly != pair.b.site->assembly && site.bytes != pair.b.site->bytes &&
      std::ranges::equal(pair.a.reads(), pair.b.reads(), values_agree))
    return {changed_instruction};
  for (const x86::RegisterPart& part : pair.effects.semantics.value_inputs)
    if (labels_.of_register(part.reg, mask_of(part)) == Label::unseen)
      return {initial_register, std::string(part.name)};
  if (pair.a.read_count == 0) return {instruction, site.assembly};
  const Access& read = pair.a.reads().front();
  if (const auto argument = labels_.layout().argument_at(read.address))
    return {argv, {}, *argument};
  const ProcessState& process = lanes_[0]->process();
  const Region* const region = process.region_at(read.address);
  if (region && region->kind == Region::Kind::environment) return {environment};
  return {untraced_write, read.var ? read.var->text : "", 0, address_value(read.address, process)};
}

Label StepComparer::cause_at(const Site& site) {
  const Effects& effects = effects_of(site);
  Cause cause = register_cause(effects);
  const bool has_run = &site == lanes_[0]->last_site();
  if (has_run && last_read_step_ == lanes_[0]->last_number()) cause.add(last_read_);
  if (!cause.any()) cause = cause_in(effects.semantics.address_inputs);
  return cause.label();
}

void StepComparer::describe_comparison(Difference& difference) const {
  if (!comparison_) return;
  difference.comparison = location_of(*comparison_, comparison_step_);
  difference.values = compared_.describe(*comparison_, lanes_);
}

}  // namespace ripwalk::analysis::diff
