#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "output/answers/diff_report.h"

namespace ripwalk::output {
namespace {

using namespace analysis::diff;

std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("+,-./:=@_").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? R"('\'')" : std::string(1, c);
  return text + '\'';
}

std::string run_command(const Report& report) {
  const Scope& scope = report.traces[0].header.scope;
  std::string text = fmt::format("ripwalk diff --level {}", name_of(report.level));
  if (report.folded_calls_may_differ || scope.reach != Scope::Reach::executable) text += " --libs";
  for (const std::string& function : scope.functions) text += " --function " + shell_word(function);
  if (!scope.from.empty()) text += " --from " + shell_word(scope.from);
  if (!scope.to.empty()) text += " --to " + shell_word(scope.to);
  text += " --run";
  for (const TraceSummary& trace : report.traces) {
    std::string command;
    for (const std::string& word : trace.header.argv)
      command += (command.empty() ? "" : " ") + shell_word(word);
    text += ' ' + shell_word(command);
  }
  return text;
}

}  // namespace

std::vector<std::string> diff_gaps(const Report& report) {
  std::vector<std::string> gaps = report.gaps;
  if (report.verdict != Verdict::incomplete) return gaps;
  if (report.folded_calls_may_differ)
    gaps.emplace_back("A difference could lie inside a folded call; --libs traces those.");
  if (report.output_is_unseen)
    gaps.emplace_back("The programs may have written bytes that the traces don't hold.");
  if (gaps.size() > report.gaps.size() && !report.was_run)
    gaps.insert(gaps.end(),
                {"This settles it, if each command is given its input:", run_command(report)});
  return gaps;
}

}  // namespace ripwalk::output
