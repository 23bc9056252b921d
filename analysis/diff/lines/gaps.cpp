#include "analysis/diff/lines/gaps.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

namespace ripwalk::analysis::diff {
namespace {

using Kind = Operation::Kind;

constexpr size_t run_length = 3;  // this many equal acts in a row are taken for a meeting

enum class Likeness : uint8_t { same_work, same_values };

// For each run of acts, where it first starts. The end of a thread is a run too.
std::unordered_map<Digest, size_t> runs_in(const ActQueue& queue, size_t reach, Likeness likeness) {
  const size_t size = std::min(reach, queue.acts.size());
  std::vector<std::pair<Digest, size_t>> work;
  for (size_t i = 0; i < size; ++i)
    if (const Act& act = queue.acts[i]; act.awaits_match())
      work.emplace_back(mix(act.key, likeness == Likeness::same_values ? act.value : 0), i);
  if (queue.has_ended() && size == queue.acts.size())
    work.insert(work.end(), run_length, {0, size});
  std::unordered_map<Digest, size_t> starts;
  for (size_t first = 0; first + run_length <= work.size(); ++first) {
    Digest run = 0;
    for (size_t i = first; i < first + run_length; ++i) run = mix(run, work[i].first);
    starts.try_emplace(run, work[first].second);
  }
  return starts;
}

size_t length_of(Both<size_t> gap) { return gap[0] + gap[1]; }

std::optional<Both<size_t>> shortest_gap(const Both<ActQueue>& queues, size_t reach,
                                         Likeness likeness) {
  const auto in_b = runs_in(queues[1], reach, likeness);
  std::optional<Both<size_t>> best;
  for (const auto& [run, start] : runs_in(queues[0], reach, likeness)) {
    const auto twin = in_b.find(run);
    if (twin == in_b.end()) continue;
    const Both<size_t> gap = {start, twin->second};
    if (!best || std::pair(length_of(gap), gap) < std::pair(length_of(*best), *best)) best = gap;
  }
  return best;
}

bool ends_block(const Act& act) { return act.folded || act.is(Kind::branch) || act.is(Kind::call); }

}  // namespace

// Values tell the turns of a loop apart, but they may differ from here on.
std::optional<Both<size_t>> find_gap(const Both<ActQueue>& queues, size_t reach) {
  constexpr size_t slack = 32;
  const auto loose = shortest_gap(queues, reach, Likeness::same_work);
  if (!loose) return std::nullopt;
  const auto exact = shortest_gap(queues, reach, Likeness::same_values);
  return exact && length_of(*exact) <= 2 * length_of(*loose) + slack ? exact : loose;
}

bool match_out_of_order(Act& act, std::deque<Act>& others, size_t reach) {
  if (!act.awaits_match() || ends_block(act)) return false;
  for (Act& other : others | std::views::take(reach))
    if (other.awaits_match() && !ends_block(other) && other.value == act.value &&
        other.code->place == act.code->place)
      return act.is_matched = other.is_matched = true;
  return false;
}

size_t block_size(const std::deque<Act>& acts) {
  return std::min<size_t>(std::ranges::find_if(acts, ends_block) - acts.begin() + 1, acts.size());
}

}  // namespace ripwalk::analysis::diff
