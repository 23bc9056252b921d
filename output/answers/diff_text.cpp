#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "output/answers/diff_report.h"
#include "output/answers/difference_text.h"

namespace ripwalk::output {
namespace {

using namespace analysis::diff;

constexpr size_t most_in_full = 3;

std::string_view subject_of(Level level) {
  return std::array{"paths", "addresses", "values", "calls"}[static_cast<size_t>(level)];
}

std::string_view compared_at(Level level) {
  return std::array{"paths", "paths or addresses", "paths, addresses or values",
                    "calls, arguments or results"}[static_cast<size_t>(level)];
}

// The first few of the gravest kind come in full. Values that only pass a difference on are
// counted.
std::string differences_text(const Report& report, const DiffView& view, const Terminal& terminal) {
  std::string full;
  std::string brief;
  size_t listed = 0;
  size_t following = 0;
  for (const Difference& difference : report.differences) {
    const bool is_first = listed == 0;
    if (difference.follows && !is_first) {
      ++following;
    } else if (listed < most_in_full && brief.empty() &&
               difference.kind == report.differences[0].kind && listed < view.most_places) {
      full += difference_in_full(difference, terminal) + '\n';
      ++listed;
    } else if (listed++ < view.most_places) {
      brief += difference_in_brief(difference, terminal);
    }
  }
  if (listed > view.most_places)
    brief += fmt::format("  and {} (--places 0 lists all)\n",
                         counted(listed - view.most_places, "more place"));
  if (following != 0)
    brief += fmt::format("  and {} that these values only pass through\n",
                         counted(following, "instruction"));
  if (report.unlisted != 0)
    brief += fmt::format("  and {} at places past the limit of the list\n",
                         counted(report.unlisted, "difference"));
  const auto add = [&](const SpelledPair& pair, std::string_view verb) {
    brief += fmt::format("  {} {}   A: {}   B: {}\n", pair.name, verb, safe_text(pair.values[0]),
                         safe_text(pair.values[1]));
  };
  for (const DifferingEnd& end : report.endings) add(spelled(end), "ends differently");
  for (const DifferingOutput& output : report.outputs) add(spelled(output), "differs");
  if (brief.empty()) return full;
  return full + (full.empty() ? "" : "also different:\n") + brief + '\n';
}

std::string verdict_text(const Report& report, const Terminal& terminal) {
  const std::string compared =
      counted(report.compared, report.level == Level::calls ? "call" : "step") + " compared";
  if (report.verdict == Verdict::same)
    return fmt::format("{} in {} ({})",
                       terminal.paint(Style::good, "no difference for these inputs"),
                       compared_at(report.level), compared);
  if (report.verdict == Verdict::incomplete)
    return fmt::format("{}: nothing differs as far as both go ({})",
                       terminal.paint(Style::notice, "inconclusive"), compared);
  std::string places;
  for (const Level kind : {Level::control, Level::address, Level::data, Level::calls})
    if (const auto count = std::ranges::count(report.differences, kind, &Difference::kind))
      places += fmt::format("{}{} at {}", places.empty() ? ": " : ", ", subject_of(kind),
                            counted(count, "place"));
  return fmt::format("{}{} ({})", terminal.paint(Style::bad, "the runs differ"), places, compared);
}

std::vector<std::string> remarks(const Report& report, const DiffView& view) {
  std::vector<std::string> lines = diff_gaps(report);
  if (report.verdict == Verdict::different && report.differences.empty())
    lines.push_back(fmt::format(
        "No difference was seen in {}, but what a program writes and how it ends always count.",
        compared_at(report.level)));
  if (report.differs_beyond && report.differences.empty())
    lines.push_back(fmt::format("The {} differ; --level {} shows where.",
                                subject_of(*report.differs_beyond),
                                name_of(*report.differs_beyond)));
  const uint64_t folded = std::max(report.traces[0].folded_calls, report.traces[1].folded_calls);
  if (folded != 0 && report.differences.empty() && report.level != Level::calls)
    lines.push_back(fmt::format(
        "{} folded, so the paths and addresses inside were not compared; --libs traces them.",
        folded == 1 ? "1 call was" : grouped(folded) + " calls were"));
  std::string noise;
  for (size_t i = noise_count; i-- > 0;)
    if (report.set_aside[i] != 0)
      noise += fmt::format("{}{} from {}", noise.empty() ? "" : "; ", grouped(report.set_aside[i]),
                           description_of(static_cast<Noise>(i)));
  const uint64_t total = std::reduce(report.set_aside.begin(), report.set_aside.end());
  if (total != 0)
    lines.push_back(fmt::format("Set aside as noise: {} ({}).{}", counted(total, "record"), noise,
                                view.shows_noise ? "" : " --show-noise lists them."));
  for (std::string& note : diff_notes(report)) lines.push_back(std::move(note));
  return lines;
}

}  // namespace

std::string diff_text(const Report& report, const DiffView& view, const Terminal& terminal) {
  std::string text = differences_text(report, view, terminal);
  if (view.shows_noise && !report.noise.empty()) {
    text += "set aside as noise:\n";
    for (const Difference& noise : report.noise) text += difference_in_brief(noise, terminal);
    text += '\n';
  }
  return text + diff_summary(report, view, terminal);
}

std::string diff_summary(const Report& report, const DiffView& view, const Terminal& terminal) {
  std::string text = verdict_text(report, terminal) + '\n';
  for (const std::string& remark : remarks(report, view)) {
    if (remark.starts_with("ripwalk "))  // a command stays on one line, to be copied
      text += "  " + safe_text(remark);
    else
      append_wrapped(text, safe_text(remark), std::max<size_t>(terminal.width, 22) - 2, "  ");
    text += '\n';
  }
  return text;
}

}  // namespace ripwalk::output
