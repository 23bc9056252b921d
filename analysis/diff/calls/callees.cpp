#include "analysis/diff/calls/callees.h"

#include <algorithm>

#include "analysis/diff/noise_sources.h"
#include "analysis/words.h"

namespace ripwalk::analysis::diff {
namespace {

using abi::CallTraits;

std::string_view common_name(std::string_view spelling) {
  const std::string_view other = abi::traits_of(spelling).same_as;
  return other.empty() ? abi::plain_name(spelling) : other;
}

bool is_implementation_detail(std::string_view name) {
  const std::string_view head = name.substr(0, name.find_first_of("(<"));
  return name.starts_with('_') || head.find("std::") != std::string_view::npos ||
         head.find("__gnu_cxx::") != std::string_view::npos;
}

size_t side_with_fewer_calls(const ComparedFunctions::ComparedFunction& callee) {
  return callee.calls[0] < callee.calls[1] ? 0 : 1;
}

}  // namespace

CalleeId ComparedFunctions::id_of(const std::string& name) {
  const auto [spelling, is_new] = by_spelling_.try_emplace(name);
  if (!is_new) return spelling->second;
  const auto [entry, added] = by_name_.try_emplace(std::string(common_name(name)), callees_.size());
  if (added) callees_.push_back({entry->first});
  return spelling->second = entry->second;
}

void ComparedFunctions::find_optimised_builds() {
  for (const ComparedFunction& callee : callees_)
    for (size_t side = 0; side < 2; ++side)
      is_optimised_[side] |= callee.is_traced && callee.calls[side] != 0 &&
                             !callee.has_frame[side] && !callee.name.starts_with('_');
  for (size_t side = 0; side < 2; ++side)
    is_optimised_[side] |= std::ranges::any_of(
        callees_, [&](const ComparedFunction& callee) { return callee.is_inlined[side]; });
}

bool ComparedFunctions::flatten_recursion() {
  find_optimised_builds();
  bool any = false;
  for (ComparedFunction& callee : callees_) {
    callee.only_outermost = callee.calls_itself && callee.calls[0] != callee.calls[1] &&
                            is_optimised_[side_with_fewer_calls(callee)];
    any |= callee.only_outermost;
  }
  if (any)
    for (ComparedFunction& callee : callees_) callee.calls = {};
  return any;
}

bool ComparedFunctions::any_gives_noise() const {
  return std::ranges::any_of(callees_, [](const ComparedFunction& callee) {
    return noise_from(callee.name) >= Noise::process_id;
  });
}

std::vector<std::string> ComparedFunctions::ignore_inlined() {
  std::vector<std::string> names;
  for (ComparedFunction& callee : callees_) {
    const bool is_accessor =
        is_implementation_detail(callee.name) && callee.name.ends_with(") const");
    const size_t fewer = side_with_fewer_calls(callee);
    callee.is_ignored = callee.is_in_cxx_header || is_accessor ||
                        (callee.calls[0] != callee.calls[1] &&
                         (may_lack_calls(callee, fewer) || may_stand_for_twin(callee, 1 - fewer)));
    if (callee.is_ignored && !callee.is_in_cxx_header && !is_implementation_detail(callee.name))
      names.push_back(callee.name);
  }
  return names;
}

bool ComparedFunctions::may_lack_calls(const ComparedFunction& callee, size_t side) const {
  const CallTraits& traits = abi::traits_of(callee.name);
  if (callee.is_in_libm || traits.has(CallTraits::built_in)) return true;
  // Inlining a library's header also brings up calls that the other build doesn't make.
  if (is_implementation_detail(callee.name))
    return callee.is_traced || is_optimised_[0] || is_optimised_[1];
  if (!is_optimised_[side]) return false;
  const bool may_be_reused = !callee.has_effects && callee.results[0] == callee.results[1];
  return traits.has(CallTraits::elidable) ||
         (callee.is_traced &&
          (callee.calls[side] == 0 || callee.is_inlined[side] || may_be_reused));
}

// An optimiser merges functions whose bodies are equal, so that one gets the other's calls too. In
// the other build, such twins have one size.
bool ComparedFunctions::may_stand_for_twin(const ComparedFunction& callee, size_t side) const {
  const size_t other = 1 - side;
  if (!is_optimised_[side] || callee.size[other] == 0) return false;
  uint64_t calls_of_twins = 0;
  for (const ComparedFunction& twin : callees_)
    if (twin.size[other] == callee.size[other]) calls_of_twins += twin.calls[other];
  return callee.calls[side] <= calls_of_twins;
}

std::optional<Argument> printed_text(const Call& call) {
  const std::string_view name = abi::plain_name(call.name);
  const auto text_of = [](Argument argument, std::string_view ending) -> std::optional<Argument> {
    if (argument.type == ArgumentType::character)
      argument.text = std::string(1, static_cast<char>(argument.value));
    if (!argument.text) return std::nullopt;
    if (!argument.text_cut) *argument.text += ending;
    return argument;
  };
  const auto first = std::ranges::find_if(call.args, [](const Argument& argument) {
    return argument.type == ArgumentType::string || argument.type == ArgumentType::character;
  });
  if (common_name(name) != "printf" || first == call.args.end()) return std::nullopt;
  const std::string format = name.ends_with("printf") ? first->text.value_or("") : "";
  if (format.find('%') == std::string::npos) return text_of(*first, name == "puts" ? "\n" : "");
  if (!is_any(format, {"%s", "%s\n", "%c"}) || first + 1 == call.args.end()) return std::nullopt;
  return text_of(first[1], format.substr(2));
}

}  // namespace ripwalk::analysis::diff
