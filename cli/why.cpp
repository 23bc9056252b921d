// ripwalk why TRACE STEP REGISTER|ADDRESS
#include "analysis/origins/origins.h"
#include "cli/questions.h"
#include "cli/scan_progress.h"
#include "output/answers/origins_report.h"
#include "trace/trace_reader.h"

namespace ripwalk::cli {
namespace {

struct WhyOptions {
  MomentOptions when;
  std::string place;
  uint64_t limit = analysis::Question().most_links;
  AnswerOptions answer;
};

std::string answer(const WhyOptions& options, const output::Terminal& terminal) {
  const analysis::Question question{options.when.moment(), options.place,
                                    options.limit ? options.limit : SIZE_MAX};
  const auto reader = trace::open_trace(options.when.trace);
  ScanProgress progress({reader.get()});
  const analysis::Explanation explanation = analysis::find_origins(*reader, question);
  progress.end();
  reader->warn_unless_whole();
  return options.answer.wants_json() ? output::origins_json(explanation)
                                     : output::origins_text(explanation, terminal);
}

}  // namespace

Action declare_why(Command& command) {
  auto options = std::make_shared<WhyOptions>();
  options->when.declare(command);
  command.option(
      "PLACE", "", options->place,
      "A register, flag, ADDRESS[+SIZE] or variable; rip; or fault, for what a crash is due to");
  command.option("--limit", "N", options->limit, "Links to show: 100 by default, 0 for all");
  options->answer.declare(command);
  command.examples(
      "  ripwalk why t.rip end rax\n"
      "  ripwalk why t.rip 1200 0x404028\n"
      "  ripwalk why t.rip 1200 total");
  return [options] {
    return give_answer(options->answer, options->when.trace,
                       [&](const auto& terminal) { return answer(*options, terminal); });
  };
}

}  // namespace ripwalk::cli
