#include "cli/questions.h"

#include <algorithm>
#include <charconv>

#include "analysis/moment/source_line.h"
#include "model/error.h"

namespace ripwalk::cli {

void MomentOptions::declare(Command& command) {
  command.option("TRACE", "", trace, "A .rip, .jsonl or .jsonl.zst trace; - is stdin");
  command.option(
      "STEP", "", step,
      "The moment just before this step, counted from 0; 'end'; or FILE:LINE, the last time there");
  command.option("--thread", "N", thread, "Ask about this thread, not the one that runs the step");
}

analysis::Moment MomentOptions::moment() const {
  if (analysis::is_source_line(step)) return {std::nullopt, chosen_thread(thread), step};
  return {parse_step(step), chosen_thread(thread)};
}

std::optional<uint64_t> parse_step(std::string_view text) {
  if (text == "end") return std::nullopt;
  std::string digits(text);
  std::erase(digits, ',');
  uint64_t step = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), step);
  if (error != std::errc() || end != digits.data() + digits.size())
    throw Error("'" + output::safe_text(text) + "' is no step; give a number from 0 up, or 'end'");
  return step;
}

std::optional<ThreadNumber> chosen_thread(uint64_t number) {
  if (number == 0) return std::nullopt;
  return ThreadNumber(std::min<uint64_t>(number, UINT32_MAX));
}

int give_answer(const AnswerOptions& options, const std::string& input,
                const std::function<std::string(const output::Terminal&)>& answer) {
  trace::OutputFile file({.path = options.path, .protected_paths = {input}});
  file.write(answer(output::Terminal::at(file.descriptor())));
  file.close();
  return 0;
}

}  // namespace ripwalk::cli
