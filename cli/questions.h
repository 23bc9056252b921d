// The commands that ask a saved trace something, and the arguments that they share.
#pragma once

#include <string>

#include "analysis/moment/replay.h"
#include "cli/output_options.h"
#include "output/text/terminal.h"

namespace ripwalk::cli {

Action declare_diff(Command& command);
Action declare_show(Command& command);
Action declare_state(Command& command);
Action declare_why(Command& command);
Action declare_stats(Command& command);

// TRACE, STEP and --thread.
struct MomentOptions {
  std::string trace;
  std::string step;
  uint64_t thread = 0;

  void declare(Command& command);
  analysis::Moment moment() const;
};

// Takes "1200" and "1,200"; nothing for "end".
std::optional<uint64_t> parse_step(std::string_view text);
// Nothing for 0, which stands for an option that wasn't given.
std::optional<ThreadNumber> chosen_thread(uint64_t number);

// Opens the output, so that a bad path is refused before the work, and writes what `answer` gives.
int give_answer(const AnswerOptions& options, const std::string& input,
                const std::function<std::string(const output::Terminal&)>& answer);

}  // namespace ripwalk::cli
