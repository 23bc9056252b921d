// ripwalk state TRACE STEP
#include "cli/questions.h"
#include "output/answers/state_report.h"
#include "trace/trace_reader.h"

namespace ripwalk::cli {
namespace {

struct StateOptions {
  MomentOptions when;
  std::vector<std::string> memory;
  uint64_t frames = 0;
  AnswerOptions answer;
};

std::string answer(const StateOptions& options, const output::Terminal& terminal) {
  const analysis::Moment moment = options.when.moment();
  const auto reader = trace::open_trace(
      options.when.trace,
      analysis::names_variables(options.memory) ? trace::Passes::several : trace::Passes::one);
  const analysis::Snapshot snapshot = analysis::take_snapshot(*reader, moment, options.memory);
  reader->warn_unless_whole();
  if (options.answer.wants_json()) return output::state_json(snapshot);
  return output::state_text(snapshot, options.frames, terminal);
}

}  // namespace

Action declare_state(Command& command) {
  auto options = std::make_shared<StateOptions>();
  options->when.declare(command);
  command.option("--memory", "ADDRESS[+SIZE]", options->memory,
                 "Show this memory too, 64 bytes by default, or a variable");
  command.option("--frames", "N", options->frames,
                 "Frames to draw; by default up to main, and 16 at most");
  options->answer.declare(command);
  command.examples(
      "  ripwalk state t.rip 1200\n"
      "  ripwalk state t.rip end --memory 0x404020+32 --memory table");
  return [options] {
    return give_answer(options->answer, options->when.trace,
                       [&](const auto& terminal) { return answer(*options, terminal); });
  };
}

}  // namespace ripwalk::cli
