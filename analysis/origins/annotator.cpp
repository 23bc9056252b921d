#include "analysis/origins/annotator.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "analysis/machine/variable_part.h"
#include "analysis/origins/history.h"
#include "analysis/origins/inputs.h"
#include "analysis/origins/reaches.h"
#include "x86/decoded_site.h"

namespace ripwalk::analysis {
namespace {

constexpr uint64_t longest_shown_value = 64;

bool is_floating(const Site& site, size_t size) {
  const std::vector<x86::Operand> operands = x86::DecodedSite(site).semantics.operands;
  const auto result = std::ranges::find_if(operands, &x86::Operand::written);
  return result != operands.end() && result->floating && result->element_size == size &&
         result->size == size;
}

void take_written_value(PlaceValue& holding, const Folded& folded) {
  const AddressRange wanted = holding.place.memory;
  folded.for_each_write([&](AddressRange range, std::span<const uint8_t> known) {
    if (!wanted.empty() && wanted.size() <= longest_shown_value && range.start <= wanted.start &&
        wanted.end <= range.start + known.size())
      holding.value.assign(&known[wanted.start - range.start],
                           &known[wanted.start - range.start] + wanted.size());
  });
}

}  // namespace

void take_register(PlaceValue& holding, const RegisterSubset& registers) {
  const Place& place = holding.place;
  if (!registers.present[index_of(*place.reg)]) return;
  std::span<const uint8_t> bytes = registers.values.bytes(*place.reg);
  const std::optional<x86::RegisterPart> part = x86::find_register_part(place.name);
  if (!is_vector(*place.reg) && !place.is_flags() && part) {
    bytes = bytes.subspan(part->offset, part->size);
  } else if (is_vector(*place.reg)) {
    const size_t first = std::min<size_t>(std::countr_zero(place.mask), bytes.size());
    bytes =
        bytes.subspan(first, std::min<size_t>(std::bit_width(place.mask), bytes.size()) - first);
  }
  holding.value.assign(bytes.begin(), bytes.end());
}

// Finds the access that holds the place. Up to a word is taken whole, however little was asked for.
bool Annotator::take_value(PlaceValue& holding, std::span<const Access> accesses,
                           const NamedAccess& first, const ThreadState& before, const Site& site) {
  AddressRange& range = holding.place.memory;
  const auto access = std::ranges::find_if(
      accesses, [&](const Access& one) { return one.range().contains(range.start); });
  if (access == accesses.end()) return false;
  const bool holds_all = range.end - access->address <= access->size;
  if (holds_all && access->size <= 8) range = access->range();
  const VariablePart part = range != access->range()
                                ? variable_at(range.start, range.size(), before, &site)
                            : access == accesses.begin() ? first.variable
                                                         : variable_of(*access, before, site);
  holding.place.name = part.name;
  holding.type = part.type;
  if (holds_all && access->has_value && range.size() <= longest_shown_value) {
    const auto bytes = access->bytes().subspan(range.start - access->address, range.size());
    holding.value.assign(bytes.begin(), bytes.end());
  }
  return true;
}

Annotator::Annotator(Machine& machine, std::vector<Link>& links, AddressRange asked)
    : machine_(machine), links_(links), asked_(asked) {
  for (Link& link : links) {
    if (link.kind == Link::Kind::allocation) continue;
    if (link.event)
      by_event_.emplace(*link.event, &link);
    else if (link.site)
      by_step_.push_back(&link);
    else
      unread_.push_back(&link);
  }
  std::ranges::sort(by_step_, std::greater(), &Link::step);
}

void Annotator::on_event(const Event& event) {
  if (std::holds_alternative<Steps>(event)) return;
  names_.forget();
  for (auto [entry, end] = by_event_.equal_range(machine_.progress().events); entry != end; ++entry)
    annotate(*entry->second, event);
}

void Annotator::on_step(const ThreadState& thread, const Step& step, uint64_t number) {
  if (!entering_.empty()) greet_entering(thread, *step.site);
  if (!by_step_.empty() && by_step_.back()->step - number < lead)
    names_.follow(step, thread);
  else
    names_.forget();
  for (; !by_step_.empty() && by_step_.back()->step == number; by_step_.pop_back())
    annotate(*by_step_.back(), thread, step);
  calls_.follow(thread, *step.site, number);
  for (const Access& access : step.accesses())
    if (access.range().overlaps(asked_)) asked_access_ = access.range();
}

void Annotator::annotate(Link& link, const ThreadState& before, const Step& step) {
  if (const Call* call = step.syscall()) {
    link.call = *call;
    link.input = file_input(link, *call, *before.process);
  }
  if (!own_place_of(*step.site)) link.caller = own_call_of(before);
  if (link.made.place.reg) {
    RegisterSubset after = before.registers;
    for (const RegisterValue& value : step.registers()) {
      after.values.set(value);
      after.present.set(index_of(value.reg));
    }
    take_register(link.made, after);
    if (const VariablePart* const held = names_.held_after(*link.made.place.reg)) {
      link.made.variable = held->name;
      if (held->type && held->type->size == link.made.value.size()) link.made.type = held->type;
    }
  } else if (!link.made.place.memory.empty()) {
    take_value(link.made, step.writes(), names_.first_write(), before, *step.site);
    add_reach(link, step, Touch::write, names_.first_write(), before);
  }
  link.made.floating = is_floating(*step.site, link.made.value.size());
  for (Place& source : link.from) {
    if (source.reg) continue;
    PlaceValue read{source};
    take_value(read, step.reads(), names_.first_read(), before, *step.site);
    add_reach(link, step, Touch::read, names_.first_read(), before);
    source = read.place;
    if (link.kind == Link::Kind::copy && link.made.place.reg && !link.made.type && read.type &&
        read.type->size == link.made.value.size() && read.type->kind < TypeKind::floating)
      link.made.type = read.type;
    link.made.floating |= link.kind == Link::Kind::copy && read.type &&
                          read.type->kind == TypeKind::floating &&
                          read.type->size == link.made.value.size() && read.type->size <= 8;
    learn_unread(before, step);
  }
}

void Annotator::learn_unread(const ThreadState& thread, const Step& step) {
  std::erase_if(unread_, [&](Link* link) {
    if (!take_value(link->made, step.reads(), names_.first_read(), thread, *step.site))
      return false;
    const Function* const function = step.site->function;
    const std::string& name = link->made.place.name;
    if (link->kind == Link::Kind::earlier && function &&
        thread.calls.home().contains(link->made.place.memory.start) && !name.empty() &&
        std::ranges::count(function->parameters, name, &Parameter::name) > 0) {
      link->kind = Link::Kind::argument;
      link->parameter = name;
      link->site = step.site;
    }
    return true;
  });
}

void Annotator::annotate(Link& link, const Event& event) {
  const ThreadState& thread = machine_.thread(link.thread);
  RegisterSubset after = thread.registers;
  bool enters = false;
  if (const auto* state = std::get_if<State>(&event)) {
    overlay(after, state->registers);
    enters = true;
  } else if (const auto* folded = std::get_if<Folded>(&event)) {
    overlay(after, folded->registers);
    calls_.attribute(link, folded->call, folded->cfa);
    add_reach(link, *folded, thread);
    take_written_value(link.made, *folded);
    enters = folded->ending == Folded::Ending::callback;
  } else if (const auto* syscall = std::get_if<Syscall>(&event)) {
    calls_.attribute(link, syscall->call, thread.calls.innermost_cfa());
    link.input = file_input(link, syscall->call, *thread.process);
  }
  if (link.site && !own_place_of(*link.site)) link.caller = own_call_of(thread);
  if (!link.made.place.reg) return unread_.push_back(&link);
  take_register(link.made, after);
  if (enters) entering_.push_back(&link);
}

void Annotator::greet_entering(const ThreadState& thread, const Site& site) {
  std::erase_if(entering_, [&](Link* link) {
    if (link->thread != thread.number) return false;
    link->parameter = parameter_in(*link->made.place.reg, site);
    if (!link->site) link->site = &site;
    if (link->kind == Link::Kind::earlier && !link->parameter.empty())
      link->kind = Link::Kind::argument;
    return true;
  });
}

void Annotator::finish(const Position& position) {
  if (position.next) greet_entering(*position.thread, *position.next);
  for (Link& link : links_) {
    if (link.made.place.reg) continue;
    const ProcessState& process = machine_.process(link.process);
    link.made.lies_in = process.kind_of(link.made.place.memory.start);
    if (link.kind == Link::Kind::earlier)
      link.input = start_up_input(link.made.place.memory.start, process);
  }

  // A folded call counts from the step that called it, which its callbacks come after.
  for (auto link = links_.begin(); link != links_.end(); ++link)
    std::rotate(
        std::ranges::upper_bound(links_.begin(), link, link->step, std::greater(), &Link::step),
        link, link + 1);
}

}  // namespace ripwalk::analysis
