#include <fmt/format.h>

#include <algorithm>

#include "analysis/diff/verdict.h"
#include "output/answers/diff_report.h"

namespace ripwalk::output {
namespace {

using namespace analysis::diff;

std::string run_command(const Report& report) {
  const Scope& scope = report.traces[0].header.scope;
  std::string text = fmt::format("ripwalk diff --level {}", name_of(report.level));
  if (report.folded_calls_may_differ || scope.reach != Scope::Reach::executable) text += " --libs";
  if (report.children_may_differ || scope.follow_forks) text += " -f";
  for (const std::string& function : scope.functions) text += " --function " + shell_word(function);
  if (!scope.from.empty()) text += " --from " + shell_word(scope.from);
  if (!scope.to.empty()) text += " --to " + shell_word(scope.to);
  text += " --run";
  for (const TraceSummary& trace : report.traces)
    text += ' ' + shell_word(shell_command(trace.header.argv));
  return text;
}

std::string cut_text(const TraceSummary& trace, char side) {
  if (trace.end && trace.end->steps != trace.steps)
    return fmt::format("{} holds {} steps, but its end record counts {}.", side, trace.steps,
                       trace.end->steps);
  const char* const why = !trace.end                                ? "it has no end record"
                          : trace.ends_by(End::Reason::duration)    ? "its time was up"
                          : trace.ends_by(End::Reason::max_size)    ? "its file reached --max-size"
                          : trace.ends_by(End::Reason::interrupted) ? "tracing was interrupted"
                                                                    : "tracing failed";
  return fmt::format("{} was cut short after {} steps: {}.", side, trace.steps, why);
}

std::string gap_text(Gap gap, const Report& report) {
  switch (gap) {
    case Gap::a_is_cut: return cut_text(report.traces[0], 'A');
    case Gap::b_is_cut: return cut_text(report.traces[1], 'B');
    case Gap::different_limits:
      return "The traces were recorded with different scopes: --max-steps or --duration differs.";
    case Gap::cut_at_different_points: return "--max-steps cut the runs short at different points.";
    case Gap::nothing_compared: break;
  }
  return "The traces hold nothing to compare.";
}

std::string ignored_note(const std::vector<std::string>& names) {
  constexpr size_t most_names = 4;
  std::string list;
  for (size_t i = 0; i < std::min(names.size(), most_names); ++i)
    list += (i == 0 ? "" : ", ") + names[i].substr(0, names[i].find_first_of("(<{")) + "()";
  if (names.size() > most_names) list += fmt::format(" and {} more", names.size() - most_names);
  return "Calls that a compiler may have inlined or merged were not compared: " + list + ".";
}

}  // namespace

std::vector<std::string> diff_notes(const Report& report) {
  const auto& [a, b] = report.traces;
  std::vector<std::string> notes;
  const auto note = [&](bool applies, std::string text) {
    if (applies) notes.push_back(std::move(text));
  };
  const bool limits_agree = std::ranges::none_of(report.gaps, [](Gap gap) {
    return gap == Gap::different_limits || gap == Gap::cut_at_different_points;
  });
  note(limits_agree && a.ends_by(End::Reason::max_steps),
       fmt::format("Only the first {} steps were traced.", a.steps));
  note(a.ends_by(End::Reason::released) || b.ends_by(End::Reason::released),
       "Nothing is compared from where a process began to trace itself.");
  note(a.header.scope.last != 0,
       fmt::format("Only the last {} steps were kept.", a.header.scope.last));
  note(are_different_builds({a.header, b.header}) && report.level != Level::calls,
       "These are different builds; --level calls suits them better.");
  note(a.header.cpu != b.header.cpu,
       "The runs were on different CPUs, for which libraries choose different code.");
  note(report.may_be_unseen_noise,
       "What ran outside the scope is unseen, so a value from there may be a clock, an id or "
       "random bytes; --deterministic fixes those.");
  note(!report.ignored_functions.empty(), ignored_note(report.ignored_functions));
  note(report.calls_may_carry_noise,
       "The runs used clocks, ids or random bytes, which calls alone can't follow; "
       "--deterministic fixes them.");
  for (const DifferingLine& line : report.differing_lines)
    notes.push_back(fmt::format("The {} of the two runs differs from line {} on{}.",
                                stream_name(line.descriptor), line.number,
                                line.is_kept ? "" : "; --keep FOLDER saves it"));
  note(report.ran_again_with_libraries,
       "A difference could lie inside a folded call, so both ran again with --libs.");
  note(report.ran_again_with_children,
       "A difference could lie in a child process, so both ran again with -f.");
  note(report.verdict == Verdict::different && a.header.build_id != b.header.build_id &&
           !a.header.argv.empty() && !b.header.argv.empty() &&
           a.header.argv[0].size() != b.header.argv[0].size() && !report.differences.empty() &&
           !report.differences[0].line,
       "The programs' paths differ in length, which can itself change what they do.");
  return notes;
}

std::vector<std::string> diff_gaps(const Report& report) {
  std::vector<std::string> gaps;
  gaps.reserve(report.gaps.size());
  for (const Gap gap : report.gaps) gaps.push_back(gap_text(gap, report));
  if (report.verdict != Verdict::incomplete) return gaps;
  if (report.folded_calls_may_differ)
    gaps.emplace_back("A difference could lie inside a folded call; --libs traces those.");
  if (report.children_may_differ)
    gaps.emplace_back("A difference could lie in a child process; -f traces those.");
  if (report.output_is_unseen)
    gaps.emplace_back("The programs may have written bytes that the traces don't hold.");
  if (gaps.size() > report.gaps.size() && !report.was_run)
    gaps.insert(gaps.end(),
                {"This settles it, if each command is given its input:", run_command(report)});
  return gaps;
}

}  // namespace ripwalk::output
