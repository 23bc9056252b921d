#include "analysis/filters/selection.h"

#include <algorithm>

#include "x86/decoded_site.h"

namespace ripwalk::analysis {
namespace {

// "f" names f.constprop.0 and f@plt too.
bool is_copy_of(std::string_view name, std::string_view function) {
  return function.starts_with(name) &&
         (function.size() == name.size() || function.substr(name.size()).find_first_of(".@") == 0);
}

// "point" names "point.x" too.
bool names_variable(std::string_view name, std::string_view variable) {
  return variable.starts_with(name) &&
         (variable.size() == name.size() || variable.substr(name.size()).find_first_of(".[+") == 0);
}

bool touches(const x86::Semantics& semantics, const Place& place) {
  if (place.is_flags()) return ((semantics.flags_read | semantics.flags_written) & place.mask) != 0;
  const auto is_part = [&](const x86::RegisterPart& part) {
    return part.reg == place.reg && (mask_of(part) & place.mask) != 0;
  };
  return std::ranges::any_of(semantics.value_inputs, is_part) ||
         std::ranges::any_of(semantics.address_inputs, is_part) ||
         std::ranges::any_of(semantics.outputs, is_part, &x86::RegisterWrite::part);
}

}  // namespace

bool StepMatcher::is_chosen(std::string_view function) const {
  const std::string_view original =
      function.substr(0, std::min(function.find('@'), function.find(" [clone ")));
  return std::ranges::any_of(selection_.functions,
                             [&](const std::string& name) { return is_copy_of(name, function); }) ||
         std::ranges::any_of(functions_, [&](const abi::FunctionName& name) {
           return original.find(name.mangled_hint()) != std::string_view::npos &&
                  name.match(abi::FunctionName(original), architecture_) != abi::Match::none;
         });
}

bool StepMatcher::is_chosen(AddressRange range) const {
  return std::ranges::any_of(selection_.addresses,
                             [&](AddressRange chosen) { return chosen.overlaps(range); });
}

bool StepMatcher::is_chosen(const Name& variable) {
  if (variable.id >= names_.size()) names_.resize(variable.id + 1);
  std::optional<bool>& chosen = names_[variable.id];
  if (!chosen)
    chosen = std::ranges::any_of(selection_.variables, [&](const std::string& name) {
      return names_variable(name, variable.text);
    });
  return *chosen;
}

StepMatcher::SiteFacts StepMatcher::facts_of(const Site& site) const {
  SiteFacts facts{is_chosen(function_of(site.loc)), is_chosen(site.inlined)};
  if (selection_.registers.empty()) return facts;
  const x86::DecodedSite decoded(site);
  facts.touches_register = std::ranges::any_of(
      selection_.registers, [&](const Place& place) { return touches(decoded.semantics, place); });
  return facts;
}

const StepMatcher::SiteFacts& StepMatcher::facts_at(const Site& site) {
  architecture_ = site.architecture;
  return sites_.get(site, [&](const Site& fresh) { return facts_of(fresh); });
}

bool StepMatcher::is_in_chosen_function(const Site& site) {
  const SiteFacts& facts = facts_at(site);
  return facts.in_function || facts.in_inlined;
}

bool StepMatcher::touches_chosen_register(const Site& site) {
  return facts_at(site).touches_register;
}

bool StepMatcher::matches(const Step& step, CallLevel level, Inside& inside) {
  const SiteFacts& facts = facts_at(*step.site);
  if (!selection_.functions.empty()) {
    std::vector<ChosenCall>& calls = inside.return_to(level);
    if (calls.empty() && facts.in_function) calls.push_back({level.depth});
    if (calls.empty() && !facts.in_inlined) return false;
  }
  return !selection_.asks_for_touches() || facts.touches_register ||
         std::ranges::any_of(step.accesses(), [&](const Access& access) {
           return is_chosen(access.range()) || (access.var && is_chosen(*access.var));
         });
}

bool StepMatcher::matches(const Folded& folded, StackNumber stack, Inside& inside) const {
  if (!selection_.functions.empty() && inside.return_to({stack, folded.depth}).empty() &&
      !is_chosen(folded.call.name))
    return false;
  return !selection_.asks_for_touches() ||
         std::ranges::any_of(folded.writes, [&](AddressRange range) { return is_chosen(range); }) ||
         std::ranges::any_of(selection_.registers, [&](const Place& place) {
           return folded.registers.present[index_of(*place.reg)];
         });
}

bool StepMatcher::matches(const Syscall& syscall, Inside& inside) const {
  const auto is_touched = [&](const MemoryBlock& block) { return is_chosen(block.range()); };
  return (selection_.functions.empty() || !inside.running().empty()) &&
         (!selection_.asks_for_touches() || std::ranges::any_of(syscall.reads, is_touched) ||
          std::ranges::any_of(syscall.writes, is_touched));
}

bool StepMatcher::follow(const State& state, StackNumber stack, Inside& inside) const {
  if (state.reason != State::Reason::start) return !inside.running().empty();
  if (!state.delta) inside = {};
  const auto new_calls = static_cast<int32_t>(std::max<size_t>(state.backtrace.size(), 1) - 1);
  std::vector<ChosenCall>& calls = inside.return_to({stack, state.depth - new_calls});
  for (size_t i = state.backtrace.size(); calls.empty() && i-- > 0;)
    if (is_chosen(function_of(state.backtrace[i].loc)))
      calls.push_back({static_cast<int32_t>(state.depth - i)});
  return !calls.empty();
}

}  // namespace ripwalk::analysis
