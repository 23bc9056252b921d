#include "analysis/machine/own_code.h"

#include <ranges>

#include "analysis/machine/thread_state.h"

namespace ripwalk::analysis {
namespace {

// From the innermost, for as long as `visit` gives true.
void visit_own_places(const Site& site, const auto& visit) {
  if (!site.function || site.src.empty()) return;
  std::string_view src = site.src;
  for (const LexicalBlock& block : std::views::reverse(site.function->blocks)) {
    if (block.inlined.function.empty() || !block.contains(site.rip - site.function->range.start))
      continue;
    if (!block.is_system && !visit(SourcePlace{block.inlined.function, src})) return;
    src = block.inlined.called_at;
  }
  if (!site.function->is_system) visit(SourcePlace{site.function->name, src});
}

bool is_own(const Site& site) {
  return site.function && !site.src.empty() && (!site.function->is_system || own_place_of(site));
}

CallPath innermost_calls(const ThreadState& thread, const auto& is_wanted) {
  // A library can be deep in a recursion of its own.
  constexpr size_t most_frames = 64;
  CallPath path;
  size_t count = 0;
  const auto add = [&](CallStep call) {
    if (count < path.size() && call.site && is_wanted(*call.site)) path[count++] = call;
  };
  const auto calls = thread.calls.activations();
  for (size_t depth = 1; depth <= std::min(calls.size(), most_frames) && count < path.size();
       ++depth) {
    const size_t i = calls.size() - depth;
    const CallEntry* const entry = thread.entries.of(thread.calls, i);
    if (entry) add(entry->tail_call);
    add(entry ? entry->call : CallStep{calls[i].call});
  }
  return path;
}

}  // namespace

std::optional<SourcePlace> own_place_of(const Site& site) {
  std::optional<SourcePlace> innermost;
  visit_own_places(site, [&](SourcePlace place) {
    innermost = place;
    return false;
  });
  return innermost;
}

std::vector<SourcePlace> own_places_of(const Site& site) {
  std::vector<SourcePlace> places;
  visit_own_places(site, [&](SourcePlace place) {
    places.push_back(place);
    return true;
  });
  return places;
}

CallStep own_call_of(const ThreadState& thread) { return innermost_calls(thread, is_own)[0]; }

CallPath call_path_of(const ThreadState& thread) {
  const CallPath own = innermost_calls(thread, is_own);
  return own[0].site ? own : innermost_calls(thread, [](const Site&) { return true; });
}

}  // namespace ripwalk::analysis
