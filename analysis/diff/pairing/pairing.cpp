#include "analysis/diff/pairing/pairing.h"

#include <algorithm>

namespace ripwalk::analysis::diff {

Pairing::Pairing(const Both<EventSource*>& sources, Follow follow, size_t budget)
    : sides_{TraceCursor(*sources[0], follow), TraceCursor(*sources[1], follow)}, budget_(budget) {}

bool Pairing::run(const Start& start) {
  while (run_pass(start)) {
    bool any_put_off = false;
    for (auto& [thread, pair] : pairs_) {
      any_put_off |= pair.status == Status::put_off;
      pair.status = pair.status == Status::put_off ? Status::active : Status::finished;
    }
    if (!any_put_off) return true;
    for (TraceCursor& side : sides_) side.rewind();
  }
  return false;
}

bool Pairing::run_pass(const Start& start) {
  const std::function<bool(ThreadNumber)> is_active = [&](ThreadNumber thread) {
    return pair_for(thread, start).status == Status::active;
  };
  while (!sides_[0].at_end() || !sides_[1].at_end()) {
    const bool b_is_behind =
        sides_[0].at_end() || (!sides_[1].at_end() && weights_[1] < weights_[0]);
    for (const ThreadNumber thread : sides_[b_is_behind].read(is_active))
      if (!advance(pair_for(thread, start))) return false;
    if (weights_[0] + weights_[1] > budget_) put_off_heaviest();
  }
  return true;
}

Pairing::Pair& Pairing::pair_for(ThreadNumber thread, const Start& start) {
  Pair& pair = pairs_[thread];
  if (!pair.lanes[0]) {
    pair.lanes = {&sides_[0].lane(thread), &sides_[1].lane(thread)};
    pair.comparison = start(pair.lanes);
  }
  return pair;
}

bool Pairing::advance(Pair& pair) {
  if (pair.status != Status::active) return true;
  const bool goes_on = pair.comparison->advance();
  weigh(pair);
  return goes_on;
}

void Pairing::weigh(Pair& pair) {
  for (size_t side = 0; side < 2; ++side) {
    weights_[side] -= pair.weights[side];
    weights_[side] += pair.weights[side] = pair.lanes[side]->weight();
  }
}

// A thread that waits alone needs no room, since the side that it waits for is read next. So each
// pass finishes at least one.
void Pairing::put_off_heaviest() {
  const auto weight = [](const auto& entry) {
    return entry.second.weights[0] + entry.second.weights[1];
  };
  Pair& heaviest = std::ranges::max_element(pairs_, {}, weight)->second;
  if (heaviest.weights == weights_) return;
  heaviest.status = Status::put_off;
  for (ThreadCursor* lane : heaviest.lanes) lane->start_over();
  weigh(heaviest);
}

}  // namespace ripwalk::analysis::diff
