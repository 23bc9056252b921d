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
  uint64_t blocks = 0;
  AnswerOptions answer;
};

std::string answer(const StateOptions& options, const output::Terminal& terminal) {
  const analysis::StateQuestion question{
      options.when.moment(), options.memory, options.frames,
      options.blocks ? std::optional(options.blocks) : std::nullopt};
  const auto reader = trace::open_trace(options.when.trace);
  const analysis::StateAnswer state = analysis::find_state(*reader, question);
  reader->warn_unless_whole();
  return options.answer.wants_json() ? output::state_json(state)
                                     : output::state_text(state, terminal);
}

}  // namespace

Action declare_state(Command& command) {
  auto options = std::make_shared<StateOptions>();
  options->when.declare(command);
  command.option("--memory", "ADDRESS[+SIZE]", options->memory,
                 "Show this memory too, 64 bytes by default, or an expression");
  command.option("--frames", "N", options->frames,
                 "Frames to draw; by default up to main, and 16 at most");
  command.option("--blocks", "N", options->blocks,
                 "Heap blocks to draw; by default 32, or as many as are quick to read");
  options->answer.declare(command);
  command.examples(
      "  ripwalk state t.rip 1200\n"
      "  ripwalk state t.rip end --memory 0x404020+32 --memory 'root->left'");
  return [options] {
    return give_answer(options->answer, options->when.trace,
                       [&](const auto& terminal) { return answer(*options, terminal); });
  };
}

}  // namespace ripwalk::cli
