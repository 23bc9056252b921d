#include "analysis/origins/lookback.h"

#include "analysis/chunks/shortcut.h"
#include "analysis/origins/earlier_chunks.h"

namespace ripwalk::analysis {

Lookback::Lookback(trace::RipReader& store, const Moment& moment) : store_(store) {
  // The history must have no gap, so it sees only the chunk of the moment.
  Shortcut way(store, machine_, moment);
  way.skip_to_goal();
  const Position position = replay(way, machine_, moment, &history_);
  end_ = {position.thread->number, position.thread->process->number, position.step};
  past_ = history_.release();
}

bool Lookback::covers(uint64_t step) const {
  return step <= end_.step && store_.chunk_of(step) == store_.chunk_of(end_.step);
}

Chain Lookback::search(const SearchTarget& target, const SearchLimits& limits,
                       size_t& chunks_left) {
  history_.restore(past_, end_.step - target.step);
  EarlierChunks earlier(store_, target.step, machine_, history_);
  bool has_run_out = false;
  Chain chain = backtrack(history_, target, limits, [&](const Needs& needs) {
    std::optional<Stretch> next = earlier.next(needs);
    has_run_out = next && chunks_left == 0;
    chunks_left -= next && !has_run_out;
    return has_run_out ? std::nullopt : next;
  });
  if (has_run_out) {
    chain.gave_up = true;
    std::erase_if(chain.links,
                  [](const Link& link) { return link.kind == Link::Kind::earlier && !link.event; });
  }
  for (Link& link : chain.links)
    if (link.site) link.site = &store_.site(link.site->id);
  return chain;
}

}  // namespace ripwalk::analysis
