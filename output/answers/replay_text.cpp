#include "output/answers/replay_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "analysis/moment/unfinished_folds.h"

namespace ripwalk::output {

std::string replay_limits(const Header& header, bool has_memory_image) {
  const Scope& scope = header.scope;
  std::vector<std::string_view> lacks;
  if (analysis::folds_calls(scope))
    lacks.emplace_back("the steps of folded calls and what they wrote");
  if (!scope.functions.empty()) lacks.emplace_back("all that ran outside the chosen functions");
  if (scope.last) lacks.emplace_back("all but its last steps");
  if (scope.one_thread)
    lacks.emplace_back("the other threads and all memory but the stack");
  else if (!has_memory_image || !scope.functions.empty())
    lacks.emplace_back("the memory that no step touched");
  if (lacks.empty()) return {};
  return fmt::format(
      "this trace lacks {}. GDB shows such values as unavailable, or can't access them",
      fmt::join(lacks, "; "));
}

std::string replay_moment(uint64_t step, bool is_end) {
  return fmt::format("Step {}{}\n", step, is_end ? ", the end" : "");
}

}  // namespace ripwalk::output
