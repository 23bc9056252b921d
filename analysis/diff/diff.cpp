#include "analysis/diff/diff.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/diff/calls/call_comparison.h"
#include "analysis/diff/paths/path_comparison.h"
#include "analysis/diff/verdict.h"
#include "analysis/diff/wording.h"
#include "model/error.h"

namespace ripwalk::analysis::diff {
namespace {

using Sources = Both<EventSource*>;

Header header_of(EventSource& source, char side) {
  source.rewind();
  const Event* const first = source.next();
  if (!first || !std::holds_alternative<Header>(*first))
    throw Error(fmt::format(
        "trace {} has no header, so its scope is unknown; diff needs whole traces", side));
  return std::get<Header>(*first);
}

template <typename Comparison>
bool run(Pairing& pairing, auto& context) {
  return pairing.run(
      [&](const Lanes& lanes) { return std::make_unique<Comparison>(context, lanes); });
}

// Two runs on one path can still end differently, outside the scope.
void compare_endings(const Pairing& pairing, Report& report) {
  Both<std::map<ProcessNumber, ExitStatus>> exits;
  for (size_t side = 0; side < 2; ++side) {
    exits[side] = pairing.side(side).exits();
    const std::optional<End>& end = pairing.side(side).summary().end;
    if (end && (end->status.code || !end->status.signal.empty()))
      exits[side][ProcessNumber{1}] = end->status;
  }
  for (const auto& [process, a] : exits[0]) {
    const auto b = exits[1].find(process);
    if (b == exits[1].end() || status_text(a) == status_text(b->second)) continue;
    const Level kind = report.level == Level::calls   ? Level::calls
                       : a.signal != b->second.signal ? Level::control
                                                      : Level::data;

    const std::string name = process == ProcessNumber{1}
                                 ? "the program"
                                 : fmt::format("process {}", static_cast<uint32_t>(process));
    if (kind <= report.level)
      report.endings.push_back({name, {status_text(a), status_text(b->second)}});
    else
      report.differs_beyond = report.differs_beyond.value_or(kind);
  }
}

Report make_report(Level level, const Pairing& pairing, Findings& findings, uint64_t compared) {
  Report report{.level = level,
                .traces = {pairing.side(0).summary(), pairing.side(1).summary()},
                .compared = compared};
  findings.hand_over(report);
  compare_endings(pairing, report);
  pass_verdict(report);
  return report;
}

// Equal traces are read once. Only where paths part is it worth learning where they meet.
Report compare_paths(const Sources& sources, const Both<Header>& headers, const Options& options,
                     Level level) {
  InstructionKeys points(headers);
  // 32-bit code passes arguments on the stack.
  const Follow follow =
      headers[0].architecture == Architecture::x86_32 ? Follow::stacks : Follow::no_memory;
  for (std::optional<FlowGraph> graph;; graph.emplace(sources, points)) {
    PathContext context{points, graph ? &*graph : nullptr, RunLabels(headers)};
    Pairing pairing(sources, follow, options.budget);
    if (run<PathComparison>(pairing, context))
      return make_report(level, pairing, context.findings, context.compared);
  }
}

std::string ignored_note(const std::vector<std::string>& names) {
  constexpr size_t most_names = 4;
  std::string list;
  for (size_t i = 0; i < std::min(names.size(), most_names); ++i)
    list += (i == 0 ? "" : ", ") + function_text(names[i].substr(0, names[i].find_first_of("(<{")));
  if (names.size() > most_names) list += fmt::format(" and {} more", names.size() - most_names);
  return "Calls that a compiler may have inlined in one build were not compared: " + list + ".";
}

Report compare_calls(const Sources& sources, const Both<Header>& headers, const Options& options) {
  CallContext context;
  const auto count_calls = [&] {
    context.surplus.clear();
    Pairing census(sources, Follow::no_memory, options.budget);
    run<CallCensus>(census, context);
  };
  count_calls();
  std::vector<std::string> ignored;
  if (are_different_builds(headers)) {
    if (context.callees.flatten_recursion()) count_calls();
    ignored = context.callees.ignore_inlined();
  }
  Pairing pairing(sources, Follow::stacks, options.budget);
  run<CallComparison>(pairing, context);
  Report report = make_report(Level::calls, pairing, context.findings, context.compared);
  if (!ignored.empty()) report.notes.push_back(ignored_note(ignored));
  if (report.verdict == Verdict::different && context.callees.any_gives_noise() &&
      !headers[0].deterministic)
    report.notes.emplace_back(
        "The runs used clocks, ids or random bytes, which calls alone can't follow; "
        "--deterministic fixes them.");
  return report;
}

}  // namespace

Report compare_traces(EventSource& a, EventSource& b, const Options& options) {
  const Sources sources = {&a, &b};
  const Both<Header> headers = {header_of(a, 'A'), header_of(b, 'B')};
  require_comparable(headers);
  const Level level =
      options.level.value_or(are_different_builds(headers) ? Level::calls : Level::data);
  if (level != Level::calls) return compare_paths(sources, headers, options, level);
  Report report = compare_calls(sources, headers, options);
  if (report.verdict != Verdict::different || are_different_builds(headers)) return report;
  // Calls alone don't show what derives from noise. For one build the instructions do.
  Report closer = compare_paths(sources, headers, options, Level::data);
  if (closer.verdict == Verdict::different) return report;
  closer.level = Level::calls;
  closer.compared = report.compared;
  return closer;
}

}  // namespace ripwalk::analysis::diff
