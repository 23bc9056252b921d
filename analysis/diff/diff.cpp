#include "analysis/diff/diff.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/chunks/shortcut.h"
#include "analysis/diff/calls/call_comparison.h"
#include "analysis/diff/evidence.h"
#include "analysis/diff/outputs.h"
#include "analysis/diff/paths/path_comparison.h"
#include "analysis/diff/verdict.h"
#include "model/error.h"
#include "trace/read_ahead.h"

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

Report make_report(Level level, const Pairing& pairing, Findings& findings, uint64_t compared,
                   const Options& options) {
  const Both<const TraceCursor*> traces = {&pairing.side(0), &pairing.side(1)};
  Report report{
      .level = level, .traces = {traces[0]->summary(), traces[1]->summary()}, .compared = compared};
  report.was_run = options.have_same_input.has_value();
  findings.hand_over(report);
  judge_folded_calls(report, options.have_same_input);
  compare_endings(traces, report);
  // Between equal inputs, each write has been judged together with the noise that reaches it.
  if (report.inputs_differ) compare_streams(traces, report);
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
    context.alignment = options.alignment;
    if (options.alignment) *options.alignment = {};
    Pairing pairing(sources, follow, options.budget);
    if (run<PathComparison>(pairing, context))
      return make_report(level, pairing, context.findings, context.compared, options);
  }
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
  context.alignment = options.alignment;
  Pairing pairing(sources, Follow::stacks, options.budget);
  run<CallComparison>(pairing, context);
  Report report = make_report(Level::calls, pairing, context.findings, context.compared, options);
  report.ignored_functions = std::move(ignored);
  report.calls_may_carry_noise = report.verdict == Verdict::different &&
                                 context.callees.any_gives_noise() && !headers[0].deterministic;
  return report;
}

// Decoding two stores takes as long as comparing them does, so other threads do that.
EventSource& ahead_if_stored(EventSource& source, std::optional<trace::ReadAhead>& ahead) {
  return store_of(source) ? ahead.emplace(source) : source;
}

}  // namespace

Report compare_traces(EventSource& a, EventSource& b, const Options& options) {
  const Both<Header> headers = {header_of(a, 'A'), header_of(b, 'B')};
  Both<std::optional<trace::ReadAhead>> ahead;
  const Sources sources = {&ahead_if_stored(a, ahead[0]), &ahead_if_stored(b, ahead[1])};
  require_comparable(headers);
  const Level level =
      options.level.value_or(are_different_builds(headers) ? Level::calls : Level::data);
  if (level != Level::calls) return compare_paths(sources, headers, options, level);
  Report report = compare_calls(sources, headers, options);
  if (are_different_builds(headers)) return report;
  if (report.verdict == Verdict::same && !options.have_same_input) return report;
  // Calls alone don't show what derives from noise. For one build the instructions do.
  Report closer = compare_paths(sources, headers, options, Level::data);
  if (closer.verdict == Verdict::different) return report;
  closer.level = Level::calls;
  closer.compared = report.compared;
  closer.folded_calls_may_differ = false;
  closer.verdict = verdict_of(closer);
  return closer;
}

void compare_whole_output(EventSource& a, EventSource& b, Report& report) {
  Both<TraceCursor> traces = {TraceCursor(a, Follow::no_memory), TraceCursor(b, Follow::no_memory)};
  for (TraceCursor& trace : traces)
    while (!trace.at_end()) trace.read([](ThreadNumber) { return false; });
  compare_streams({&traces[0], &traces[1]}, report);
  report.output_is_unseen |=
      !covers_scope(traces[0].summary()) || !covers_scope(traces[1].summary());
  report.verdict = verdict_of(report);
}

void add_captured_output(const DifferingLine& line, Both<std::string_view> bytes, Report& report) {
  report.differing_lines.push_back(line);
  // A scope that neither run reached is trouble, and must not pass for a finding.
  if (report.traces[0].steps == 0 && report.traces[1].steps == 0) return;
  if (!report.inputs_differ && report.noise_reached_calls) return;
  std::erase_if(report.outputs, [&](const DifferingOutput& output) {
    return output.process == first_process && output.descriptor == line.descriptor;
  });
  report.outputs.push_back({first_process, line.descriptor, string_values(bytes)});
  report.verdict = verdict_of(report);
}

}  // namespace ripwalk::analysis::diff
