#include "output/html/diff_page.h"

#include <fmt/format.h>

#include "output/answers/diff_report.h"
#include "output/answers/difference_text.h"
#include "output/html/data/pool.h"
#include "output/html/data/run_data.h"
#include "output/html/document.h"

namespace ripwalk::output {
namespace {

using analysis::diff::Difference;
using analysis::diff::Occurrence;

constexpr Terminal unwrapped{.width = 1000, .colour = true};

// The detours and the origin are known only for the first time, so a later one is told in brief.
std::string repeat_text(const Difference& first, const Occurrence& occurrence) {
  Difference again{.kind = first.kind,
                   .at = first.at,
                   .call = occurrence.call,
                   .arguments = occurrence.arguments,
                   .values = occurrence.values,
                   .outcomes = occurrence.outcomes};
  for (size_t side = 0; side < 2; ++side) again.at[side].step = occurrence.steps[side];
  return difference_in_brief(again, unwrapped);
}

void write_difference(trace::JsonText& json, const Difference& difference) {
  json.object([&] {
    json.key("title").string(difference_title(difference, unwrapped));
    json.flag_if_set("follows", difference.follows);
    json.key("count").number(difference.count);
    json.key("occurrences").array(difference.occurrences, [&](const Occurrence& occurrence) {
      json.object([&] {
        html::write_numbers(json.key("steps"), occurrence.steps);
        json.key("text").string(&occurrence == difference.occurrences.data()
                                    ? difference_in_full(difference, unwrapped)
                                    : repeat_text(difference, occurrence));
      });
    });
  });
}

// How the runs ended and what they wrote, where that differs. It belongs to no one step.
std::string results_text(const analysis::diff::Report& report) {
  std::string text;
  const auto add = [&](const SpelledPair& pair) {
    text += fmt::format("{}   A: {}   B: {}\n", unwrapped.paint(Style::bold, pair.name),
                        safe_text(pair.values[0]), safe_text(pair.values[1]));
  };
  for (const auto& ending : report.endings) add(spelled(ending));
  for (const auto& output : report.outputs) add(spelled(output));
  return text;
}

}  // namespace

DiffPage::DiffPage(EventSource& a, EventSource& b) {
  copy_events(a, recordings_[0]);
  copy_events(b, recordings_[1]);
  a.rewind();
  b.rewind();
}

void DiffPage::write(trace::OutputFile& file, const analysis::diff::Report& report,
                     const analysis::diff::Alignment& alignment) const {
  trace::JsonText data;
  data.object([&] {
    data.key("runs").array(recordings_, [&](const auto& run) { html::write_run(data, run); });
    data.key("comparison").object([&] {
      data.key("summary").string(results_text(report) + diff_summary(report, {}, unwrapped));
      data.key("unlisted").number(report.unlisted);
      data.key("pairs").array(alignment.stretches, [&](const auto& stretch) {
        html::write_numbers(data, std::array{stretch.first[0], stretch.first[1], stretch.length});
      });
      data.key("differences").array(report.differences, [&](const Difference& difference) {
        write_difference(data, difference);
      });
    });
  });
  html::write_document(file, data);
}

}  // namespace ripwalk::output
