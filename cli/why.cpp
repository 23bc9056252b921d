// ripwalk why TRACE STEP REGISTER|ADDRESS
#include "analysis/origins/origins.h"
#include "cli/questions.h"
#include "cli/scan_progress.h"
#include "model/error.h"
#include "output/answers/origins_report.h"
#include "trace/trace_reader.h"

namespace ripwalk::cli {
namespace {

struct WhyOptions {
  MomentOptions when;
  std::string place;
  std::string printed;
  uint64_t limit = analysis::Question().most_links;
  AnswerOptions answer;
};

analysis::Question question_of(const WhyOptions& options) {
  const size_t most_links = options.limit ? options.limit : SIZE_MAX;
  if (options.printed.empty()) {
    if (options.place.empty())
      throw Error(options.when.step.empty() ? "STEP is required" : "PLACE is required");
    return {options.when.moment(), options.place, most_links};
  }
  if (!options.when.step.empty())
    throw Error("--printed takes the place of STEP and PLACE; give one or the other");
  return {.most_links = most_links, .printed = options.printed};
}

std::string answer(const WhyOptions& options, const output::Terminal& terminal) {
  const analysis::Question question = question_of(options);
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
      "A register, flag, ADDRESS[+SIZE] or expression; rip; or fault, for what a crash is due to");
  command.allow_without("STEP");
  command.allow_without("PLACE");
  command.option("--printed", "TEXT", options->printed,
                 "Ask about this text that the program printed, or the number in it");
  command.option("--limit", "N", options->limit, "Links to show: 100 by default, 0 for all");
  options->answer.declare(command);
  command.examples(
      "  ripwalk why t.rip end rax\n"
      "  ripwalk why t.rip 1200 0x404028\n"
      "  ripwalk why t.rip list.c:42 'head->next->value'\n"
      "  ripwalk why t.rip --printed 'total=17'");
  return [options] {
    return give_answer(options->answer, options->when.trace,
                       [&](const auto& terminal) { return answer(*options, terminal); });
  };
}

}  // namespace ripwalk::cli
