// ripwalk stats TRACE|ELF_FILE
#include <filesystem>

#include "cli/questions.h"
#include "cli/scan_progress.h"
#include "output/answers/statistics_report.h"
#include "symbols/program_file.h"
#include "trace/trace_reader.h"

namespace ripwalk::cli {
namespace {

struct StatsOptions {
  std::string input;
  uint64_t top = 15;
  AnswerOptions answer;
};

analysis::Statistics count_file(const std::string& path) {
  const symbols::ProgramCode code = symbols::read_code(path);
  std::vector<analysis::Code> sections;
  sections.reserve(code.sections.size());
  for (const auto& section : code.sections) sections.push_back({section.address, section.bytes});
  std::vector<analysis::FunctionExtent> functions;
  functions.reserve(code.functions.size());
  for (const auto& function : code.functions)
    functions.push_back({function.name, function.start, function.size});
  return analysis::count_code(code.architecture, sections, functions);
}

std::string answer(const StatsOptions& options, const output::Terminal& terminal) {
  const auto report = [&](const analysis::Statistics& statistics) {
    if (options.answer.wants_json()) return output::statistics_json(statistics);
    return output::statistics_text(statistics, options.top ? options.top : SIZE_MAX, terminal);
  };
  // Looking at the start of a pipe would use it up.
  std::error_code ignored;
  if (std::filesystem::is_regular_file(options.input, ignored) && symbols::identify(options.input))
    return report(count_file(options.input));
  const auto reader = trace::open_trace(options.input);
  ScanProgress progress({reader.get()});
  const analysis::Statistics statistics = analysis::count_trace(*reader);
  progress.end();
  reader->warn_unless_whole();
  return report(statistics);
}

}  // namespace

Action declare_stats(Command& command) {
  auto options = std::make_shared<StatsOptions>();
  command.option("FILE", "", options->input,
                 "A trace, for what ran, or an ELF file, for what it holds");
  command.option("--top", "N", options->top, "Rows in each table: 15 by default, 0 for all");
  options->answer.declare(command);
  command.examples(
      "  ripwalk stats t.rip\n"
      "  ripwalk stats /usr/bin/gcc --top 12");
  return [options] {
    return give_answer(options->answer, options->input,
                       [&](const auto& terminal) { return answer(*options, terminal); });
  };
}

}  // namespace ripwalk::cli
