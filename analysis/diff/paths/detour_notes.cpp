#include "analysis/diff/paths/detour_notes.h"

#include <algorithm>
#include <utility>

#include "analysis/diff/evidence.h"
#include "analysis/diff/values/effects.h"

namespace ripwalk::analysis::diff {
namespace {

constexpr size_t most_items = 3;

}  // namespace

void DetourNotes::add(const ThreadCursor& lane) {
  const Step* const step = lane.step();
  if (const auto* folded = lane.event<Folded>(); folded && !folded->resumed)
    add_call(folded->call.name);
  if (!step) return;
  const Site& site = *step->site;
  ++detour_.steps;
  const CallLevel level = lane.level();
  if (detour_.steps > 1 && lane.thread().last_site && lane.thread().last_flow == Flow::call)
    add_call(site.function ? site.function->name : site.loc);
  level_ = std::min(level, level_.value_or(level));
  if (level != level_) return;

  std::vector<StepLocation>& lines = detour_.lines;
  const bool is_new_line =
      !site.src.empty() && std::ranges::find(lines, site.src, &StepLocation::src) == lines.end();
  if (lines.empty() || (lines.size() < most_items && is_new_line))
    lines.push_back(head_location(lane));
  for (const RegisterValue& value : step->registers())
    if (is_general(value.reg) && value.reg != Register::rsp && value.reg != Register::rbp &&
        !made_.in_variable.var)
      made_ = {&site, value};
  for (const Access& write : step->writes())
    if (write.var && write.has_value && write.size <= 8) made_ = {&site, {}, write};
}

void DetourNotes::add_call(std::string_view name) {
  std::vector<std::string>& calls = detour_.calls;
  if (calls.size() < most_items && !name.empty() && std::ranges::find(calls, name) == calls.end())
    calls.emplace_back(name);
}

Detour DetourNotes::finish(const ThreadCursor& lane) {
  if (const Access& write = made_.in_variable; write.var)
    detour_.effect = {write.var->text, number_value({write.value.word, write.size,
                                                     type_of(write, *made_.site, lane)},
                                                    lane.process())};
  else if (made_.in_register)
    detour_.effect = written_register(*made_.site, *made_.in_register, lane.process());
  return std::move(detour_);
}

StepLocation meeting_location(const ThreadCursor& lane) {
  if (lane.step()) return head_location(lane);
  StepLocation location{lane.number()};
  if (const auto* folded = lane.event<Folded>()) location.loc = folded->call.name;
  if (const auto* signal = lane.event<Signal>()) location.loc = signal->name;
  if (const auto* state = lane.event<State>(); state && !state->backtrace.empty()) {
    location.loc = state->backtrace[0].loc;
    location.src = state->backtrace[0].src;
  }
  return location;
}

}  // namespace ripwalk::analysis::diff
