#include "output/html/diff_page.h"

#include "output/answers/diff_report.h"
#include "output/answers/difference_text.h"
#include "output/html/data/pool.h"
#include "output/html/data/run_data.h"
#include "output/html/document.h"

namespace ripwalk::output {
namespace {

using analysis::diff::Difference;
using analysis::diff::Occurrence;

void write_difference(trace::JsonText& json, const Difference& difference) {
  json.object([&] {
    json.key("text").string(difference_in_full(difference, html::page_terminal));
    json.key("steps").array(difference.occurrences, [&](const Occurrence& occurrence) {
      html::write_numbers(json, occurrence.steps);
    });
  });
}

}  // namespace

DiffPage::DiffPage(EventSource& a, EventSource& b) {
  copy_events(a, recordings_[0]);
  copy_events(b, recordings_[1]);
  a.rewind();
  b.rewind();
}

void DiffPage::write(trace::OutputFile& file, const analysis::diff::Report& report) const {
  constexpr Terminal unwrapped{.width = 1000, .colour = true};
  trace::JsonText data;
  data.object([&] {
    data.key("runs").array(recordings_, [&](const auto& run) { html::write_run(data, run); });
    data.key("comparison").object([&] {
      data.key("summary").string(diff_summary(report, {}, unwrapped));
      data.key("differences").array(report.differences, [&](const Difference& difference) {
        write_difference(data, difference);
      });
    });
  });
  html::write_document(file, data);
}

}  // namespace ripwalk::output
