#include "analysis/diff/verdict.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/diff/own_path.h"
#include "analysis/diff/pairing/trace_cursor.h"
#include "model/error.h"

namespace ripwalk::analysis::diff {
namespace {

// As options, without those that only limit the length.
std::string reach_text(const Header& header) {
  Scope scope = header.scope;
  std::ranges::sort(scope.functions);
  std::ranges::sort(scope.skip);
  std::string text = header.attached ? " attach" : "";
  if (scope.reach != Scope::Reach::executable)
    text += scope.reach == Scope::Reach::all ? " --all" : " --libs";
  for (const std::string& function : scope.functions) text += " --function " + function;
  if (!scope.from.empty()) text += " --from " + scope.from;
  if (!scope.to.empty()) text += " --to " + scope.to;
  for (const std::string& glob : scope.skip) text += " --skip " + glob;
  if (scope.last != 0) text += fmt::format(" --last {}", scope.last);
  if (scope.follow_forks) text += " --follow-forks";
  if (scope.one_thread) text += " --thread";
  return text.empty() ? "the default scope" : text.substr(1);
}

bool is_cut(const TraceSummary& trace) {
  return !trace.end || trace.end->steps != trace.steps ||
         !(covers_scope(trace) || trace.ends_by(End::Reason::max_steps) ||
           trace.ends_by(End::Reason::released));
}

// A limit that both runs reach at the same step is part of the scope that was asked for.
void judge_limits(Report& report) {
  const auto& [a, b] = report.traces;
  const auto is_limited = [](const TraceSummary& trace) {
    return trace.ends_by(End::Reason::max_steps);
  };
  if (a.header.scope.max_steps != b.header.scope.max_steps ||
      a.header.scope.duration != b.header.scope.duration)
    report.gaps.push_back(Gap::different_limits);
  else if (is_limited(a) != is_limited(b) || (is_limited(a) && report.level == Level::calls &&
                                              are_different_builds({a.header, b.header})))
    report.gaps.push_back(Gap::cut_at_different_points);
}

bool starts_late(const Header& header) {
  return !header.attached && (!header.scope.functions.empty() || !header.scope.from.empty());
}

// Between equal commands, what untraced code hands to the scope may be noise that nothing shows.
bool may_be_unseen_noise(const Report& report) {
  const Header& a = report.traces[0].header;
  const Header& b = report.traces[1].header;
  return starts_late(a) && have_same_arguments({a, b}) && !are_different_builds({a, b}) &&
         !(a.deterministic && b.deterministic) && !report.differences.empty();
}

}  // namespace

bool are_different_builds(const Both<Header>& headers) {
  return headers[0].build_id != headers[1].build_id;
}

void require_comparable(const Both<Header>& headers) {
  const Both<std::string> reaches = {reach_text(headers[0]), reach_text(headers[1])};
  if (reaches[0] != reaches[1])
    throw Error(
        fmt::format("the traces were recorded with different scopes, A with {} and B with {}; "
                    "record both with the same options",
                    reaches[0], reaches[1]));
}

void judge_folded_calls(Report& report, std::optional<bool> have_same_input) {
  const auto& [a, b] = report.traces;
  const bool code_differs = a.build_ids != b.build_ids;
  // Calls alone don't show whether the data behind their pointers is equal.
  report.inputs_differ |= code_differs || !have_same_arguments({a.header, b.header}) ||
                          have_same_input == false || report.level == Level::calls;
  // What was read before the scope began is in neither trace.
  const bool inputs_may_differ =
      report.inputs_differ || (starts_late(a.header) && !have_same_input);
  report.children_may_differ =
      inputs_may_differ && (a.untraced_children > 0 || b.untraced_children > 0);
  const bool has_folded_calls = a.folded_calls != 0 || b.folded_calls != 0;
  report.folded_calls_may_differ =
      report.level != Level::calls &&
      ((has_folded_calls && (report.folded_calls_may_differ || code_differs)) ||
       (inputs_may_differ && (a.has_opaque_calls || b.has_opaque_calls)));
}

Verdict verdict_of(const Report& report) {
  if (!report.differences.empty() || !report.endings.empty() || !report.outputs.empty())
    return Verdict::different;
  const bool has_seen_all = report.gaps.empty() && !report.folded_calls_may_differ &&
                            !report.children_may_differ && !report.output_is_unseen;
  return has_seen_all ? Verdict::same : Verdict::incomplete;
}

void pass_verdict(Report& report) {
  if (is_cut(report.traces[0])) report.gaps.push_back(Gap::a_is_cut);
  if (is_cut(report.traces[1])) report.gaps.push_back(Gap::b_is_cut);
  judge_limits(report);
  if (report.compared == 0 && report.differences.empty())
    report.gaps.push_back(Gap::nothing_compared);
  report.may_be_unseen_noise = may_be_unseen_noise(report);
  report.verdict = verdict_of(report);
}

}  // namespace ripwalk::analysis::diff
