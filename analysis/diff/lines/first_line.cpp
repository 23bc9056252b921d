#include "analysis/diff/lines/first_line.h"

#include <algorithm>
#include <ranges>

#include "analysis/diff/diff.h"
#include "analysis/diff/evidence.h"
#include "analysis/diff/lines/line_comparison.h"
#include "analysis/diff/lines/line_matching.h"
#include "analysis/diff/own_path.h"
#include "analysis/diff/verdict.h"

namespace ripwalk::analysis::diff {
namespace {

using Outcome = LineContext::Outcome;
using Sources = Both<EventSource*>;

// The line, and where each run was when it came to it.
struct Finding {
  const ListedLine* line = nullptr;
  Suspect suspect;
  ThreadNumber thread{1};
};

// Edits that have code of their own come first.
std::optional<Finding> first_edit_among(const std::vector<const ListedLine*>& lines) {
  const auto order = [](const ListedLine& line) {
    return std::tuple(!line.is_edited, line.first_run->step, line.side);
  };
  const ListedLine* first = nullptr;
  for (const ListedLine* line : lines)
    if (line->edit && (!first || order(*line) < order(*first))) first = line;
  if (!first) return std::nullopt;
  Finding finding{first->edit};
  for (const ListedLine* line : {first, first->counterpart})
    if (line && line->first_run) finding.suspect.at[line->side] = *line->first_run;
  return finding;
}

// In the function of that name, or else in all.
std::optional<Finding> first_edit(const Both<Listing>& listings, std::string_view name = {}) {
  std::vector<const ListedLine*> lines;
  for (const Listing& listing : listings)
    for (const auto& [its_name, function] : listing.functions)
      if (name.empty() || name == its_name)
        lines.insert(lines.end(), function.lines.begin(), function.lines.end());
  return first_edit_among(lines);
}

// A compiler gives some of an edit's code to other lines of the function that it lands in.
Finding finding_of(const LineContext& context) {
  const Suspect& culprit = *context.culprit;
  const Code& code = *culprit.code;
  if (!code.is_edited() && code.is_recompiled) {
    const std::string& function = code.site->function->name;
    if (const auto passed = context.passed_edits.find(function);
        passed != context.passed_edits.end())
      return {passed->second->code->line->edit, *passed->second, context.thread};
    if (const std::optional<Finding> ahead = first_edit(context.listings, function))
      return {ahead->line, {.at = culprit.at}, context.thread};
    // An edit also changes the code around the calls of its function.
    constexpr uint64_t nearby_steps = 128;
    for (const Blame& passed : std::views::values(context.passed_edits))
      if (passed->time + nearby_steps >= culprit.time)
        return {passed->code->line->edit, *passed, context.thread};
  }
  return {code.line, culprit, context.thread};
}

bool comes_before_calls(const Finding& finding, const Report& report) {
  const size_t side = finding.line->side;
  return report.differences.empty() ||
         finding.suspect.at[side].step <= report.differences[0].at[side].step;
}

std::optional<Finding> find_line(const Sources& sources, const Both<Listing>& listings,
                                 const Report& report) {
  LineContext context{listings};
  if (are_compiled_alike(listings))
    Pairing(sources, Follow::no_memory, Options().budget).run([&](const Lanes& lanes) {
      return std::make_unique<LineComparison>(context, lanes);
    });
  // Only another value is proof enough to settle a verdict.
  if (report.verdict != Verdict::different && context.outcome != Outcome::other_value)
    return std::nullopt;
  std::optional<Finding> found = context.culprit && context.culprit->code->line
                                     ? std::optional(finding_of(context))
                                     : std::nullopt;
  const bool is_proven = context.outcome >= Outcome::other_path;
  if (is_proven && (found->line->is_edited || !context.has_strayed)) return found;

  // Where the runs couldn't be followed, the text is the best guide.
  const bool is_adrift = context.has_strayed || context.outcome == Outcome::lost;
  if (!have_same_arguments({report.traces[0].header, report.traces[1].header}))
    return is_proven ? found : std::nullopt;
  std::optional<Finding> edit = first_edit(listings);
  if (edit && (is_adrift || comes_before_calls(*edit, report))) return edit;
  return is_adrift || report.differences.empty() ? found : std::nullopt;
}

// A run whose step lies on another line has no instruction to show.
StepLocation location_on(const ListedLine* line, const StepLocation& at) {
  if (!at.site) return {.step = at.step, .src = line ? line->src : ""};
  StepLocation location = location_of(*at.site, at.step);
  if (line && line->src != location.src) return {at.step, nullptr, location.loc, line->src};
  return location;
}

// Goes to the steps of a finding, for what only the machines there can tell.
class Visit : public ThreadComparison {
 public:
  Visit(const Finding& finding, Difference& difference, const Lanes& lanes)
      : finding_(finding), difference_(difference), lanes_(lanes) {}

  bool advance() override {
    const bool is_wanted = lanes_[0]->thread().number == finding_.thread;
    bool has_arrived = is_wanted;
    for (size_t side = 0; side < 2; ++side) {
      ThreadCursor& lane = *lanes_[side];
      const uint64_t goal = is_wanted ? finding_.suspect.at[side].step : UINT64_MAX;
      while (lane.ready() && !lane.ended() && (!lane.step() || lane.number() < goal)) lane.pop();
      has_arrived &= lane.ready();
    }
    if (has_arrived) describe();
    return !has_arrived;
  }

 private:
  void describe() {
    const Suspect& suspect = finding_.suspect;
    place_at(difference_, lanes_, suspect.at[0].site, difference_.at);
    if (difference_.kind != Level::data) return;
    const auto value = [&](size_t side) {
      return number_value(suspect.values[side], lanes_[side]->process());
    };
    if (suspect.values[0].size != 0 && value(0) != value(1))
      difference_.values = {{ValuePair::Role::value, {value(0), value(1)}}};
  }

  const Finding& finding_;
  Difference& difference_;
  Lanes lanes_;
};

Difference describe(const Finding& finding, const Sources& sources) {
  const Suspect& suspect = finding.suspect;
  Both<const ListedLine*> lines{};
  lines[finding.line->side] = finding.line;
  lines[1 - finding.line->side] = finding.line->counterpart;
  Difference difference{.kind = suspect.is_value ? Level::data : Level::control,
                        .thread = finding.thread,
                        .line = PartingLine{finding.line->is_edited},
                        .count = 1,
                        .occurrences = {{{suspect.at[0].step, suspect.at[1].step}}}};
  for (size_t side = 0; side < 2; ++side) {
    const ListedLine* const line = lines[side];
    difference.at[side] = location_on(line, suspect.at[side]);
    if (!line || (line != finding.line && finding.line->is_lone)) continue;
    difference.line->texts[side] = line->source && !line->has_stale_text ? line->source->text : "";
  }
  Pairing(sources, Follow::no_memory, Options().budget).run([&](const Lanes& lanes) {
    return std::make_unique<Visit>(finding, difference, lanes);
  });
  return difference;
}

}  // namespace

void name_first_line(EventSource& a, EventSource& b, Report& report) {
  if (report.level != Level::calls || report.verdict == Verdict::same ||
      !are_different_builds({report.traces[0].header, report.traces[1].header}))
    return;
  Both<Listing> listings = {Listing(a, 0), Listing(b, 1)};
  match_lines(listings);
  std::optional<Finding> finding = find_line({&a, &b}, listings, report);
  if (!finding) return;
  // A run that never came there is shown at its end.
  for (size_t side = 0; side < 2; ++side)
    if (StepLocation& at = finding->suspect.at[side]; !at.site)
      at.step = std::max<uint64_t>(report.traces[side].steps, 1) - 1;
  report.differences.insert(report.differences.begin(), describe(*finding, {&a, &b}));
  report.verdict = verdict_of(report);
}

}  // namespace ripwalk::analysis::diff
