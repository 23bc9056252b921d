#include "output/text/callee_first.h"

namespace ripwalk::output {
namespace {

// A direct branch has a target, and so has one through the GOT.
bool leads_to_unnamed(const Site& site) {
  return (site.flow == Flow::call || site.flow == Flow::indirect_jump) && site.target.empty();
}

}  // namespace

void CalleeFirst::release() {
  if (held_.empty()) return;
  out_.accept(Steps{thread_, number_, held_.steps()});
  held_.clear();
}

void CalleeFirst::accept(const Event& event) {
  if (!std::holds_alternative<const Function*>(event) &&
      !std::holds_alternative<const Global*>(event))
    release();
  const auto* const steps = std::get_if<Steps>(&event);
  if (!steps || steps->steps.empty() || !leads_to_unnamed(*steps->steps.back().site))
    return out_.accept(event);

  const size_t last = steps->steps.size() - 1;
  if (last > 0) out_.accept(Steps{steps->thread, steps->first, steps->steps.first(last)});
  held_.add_copy(steps->steps[last]);
  thread_ = steps->thread;
  number_ = steps->first + last;
}

void CalleeFirst::finish() {
  release();
  out_.finish();
}

}  // namespace ripwalk::output
