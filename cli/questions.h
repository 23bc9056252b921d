// The arguments that are shared by the commands that ask a saved trace something.
#pragma once

#include <string>

#include "analysis/moment/replay.h"
#include "cli/output_options.h"
#include "output/text/terminal.h"

namespace ripwalk::cli {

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
