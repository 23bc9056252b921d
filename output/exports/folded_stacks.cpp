#include "output/exports/folded_stacks.h"

#include <fmt/format.h>

#include <algorithm>

#include "output/text/terminal.h"

namespace ripwalk::output {

void FoldedStacksWriter::on_enter(analysis::CallingStack& stack) {
  analysis::OpenCall& call = stack.calls.back();
  // Each line spells out its stack, so a runaway recursion would give a file of quadratic size.
  constexpr size_t most_callers = 1024;
  const size_t callers = std::min(stack.calls.size() - 1, most_callers);
  const size_t caller = callers > 0 ? stack.calls[callers - 1].mark : 0;
  if (stacks_[stacks_[caller].last_callee].innermost != call.callee) {
    const auto [entry, added] = index_.try_emplace({caller, call.callee->id}, stacks_.size());
    if (added) stacks_.push_back({call.callee, caller});
    stacks_[caller].last_callee = entry->second;
  }
  call.mark = stacks_[caller].last_callee;
}

void FoldedStacksWriter::finish() {
  CallFollower::finish();
  std::vector<std::string> names;
  for (const analysis::ProfiledFunction& callee : callees()) {
    names.push_back(safe_text(callee.name));
    std::ranges::replace(names.back(), ';', ':');
  }
  std::vector<uint32_t> path;
  for (const Stack& stack : stacks_) {
    if (stack.steps == 0) continue;
    file_.require_headroom(1);
    path.clear();
    for (const Stack* frame = &stack; frame->innermost; frame = &stacks_[frame->caller])
      path.push_back(frame->innermost->id);
    for (size_t i = path.size(); i-- > 0;) {
      file_.write(names[path[i]]);
      file_.write(i > 0 ? ";" : " ");
    }
    file_.write(fmt::format("{}\n", stack.steps));
  }
  file_.flush();
}

}  // namespace ripwalk::output
