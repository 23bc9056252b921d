#include "output/html/data/call_tree.h"

#include <algorithm>

#include "output/html/data/shown_text.h"

namespace ripwalk::output::html {

void CallTree::on_enter(analysis::CallingStack& stack) {
  const size_t depth = stack.calls.size() - 1;
  stack.calls.back().mark = nodes_.size();
  nodes_.push_back({.callee = stack.calls.back().callee->id,
                    .parent = depth == 0 ? -1 : static_cast<int64_t>(stack.calls[depth - 1].mark),
                    .thread = stack.thread,
                    .start = now(),
                    .end = now()});
}

void CallTree::on_leave(analysis::CallingStack& stack) {
  const Node& node = nodes_[stack.calls.back().mark];
  if (node.parent >= 0) nodes_[node.parent].end = std::max(nodes_[node.parent].end, node.end);
}

void CallTree::on_steps(analysis::CallingStack& stack, std::span<const Step> steps) {
  call_of_step_.insert(call_of_step_.end(), steps.size(), stack.calls.back().mark);
  nodes_[stack.calls.back().mark].end = now();
}

void CallTree::finish() {
  CallFollower::finish();
  for (const analysis::ProfiledFunction& callee : callees())
    names_.push_back(pool_.add_text(call_title(callee.name)));
}

void CallTree::write(trace::JsonText& json) const {
  const auto column = [&](std::string_view name, const auto& number_of) {
    json.key(name).array(nodes_, [&](const Node& node) { json.number(number_of(node)); });
  };
  json.key("calls").object([&] {
    column("name", [&](const Node& node) { return names_[node.callee]; });
    column("parent", [](const Node& node) { return node.parent; });
    column("thread", [](const Node& node) { return static_cast<uint32_t>(node.thread); });
    column("start", [](const Node& node) { return node.start; });
    column("end", [](const Node& node) { return node.end; });
  });
  write_numbers(json.key("call"), call_of_step_);
}

}  // namespace ripwalk::output::html
