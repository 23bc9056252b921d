#include "analysis/diff/lines/line_shifts.h"

#include <algorithm>
#include <ranges>

namespace ripwalk::analysis::diff {
namespace {

bool texts_differ(const ListedFile& own, const ListedFile& other) {
  return std::ranges::any_of(own, [&](const auto& entry) {
    const auto twin = other.find(entry.first);
    return entry.second.source && twin != other.end() && twin->second.source &&
           entry.second.source->text != twin->second.source->text;
  });
}

bool has_code(const ListedFile& file, int64_t first, int64_t count) {
  return count > 0 && std::any_of(file.lower_bound(first), file.lower_bound(first + count),
                                  [](const auto& entry) { return entry.second.first_run.has_value(); });
}

}  // namespace

LineShifts::LineShifts(const ListedFile& own, const ListedFile& other)
    : own_(own), other_(other), goes_by_text_(texts_differ(own, other)) {
  stretches_[INT64_MIN] = {};
  Anchor last = {0, 0};
  for (const Anchor& anchor : find_anchors()) {
    if (anchor.second != last.second) add_change(last, anchor);
    last = anchor;
  }
}

LineShifts::Target LineShifts::target_of(int64_t number) const {
  const Target& stretch = std::prev(stretches_.upper_bound(number))->second;
  return {number + stretch.number, stretch.is_missing};
}

// 0 if the trace doesn't show enough of the line.
Digest LineShifts::signature_of(const ListedLine& line) const {
  if (goes_by_text_ ? !line.source : line.shapes.empty()) return 0;
  Digest signature = 1;
  if (goes_by_text_) {
    for (const std::string_view word : line.words) signature = mix(signature, digest_of(word));
    return signature;
  }
  for (const Digest shape : line.shapes) signature = mix(signature, shape);
  const Site& site = *line.first_run->site;
  return mix(signature, digest_of(site.inlined.empty() ? function_of(site.loc) : site.inlined));
}

// The lines that are unique on both sides. One that has moved unlike both of its neighbours is a
// chance likeness.
std::vector<LineShifts::Anchor> LineShifts::find_anchors() const {
  std::map<Digest, Both<std::vector<int64_t>>> places;
  for (const auto& [number, line] : own_) places[signature_of(line)][0].push_back(number);
  for (const auto& [number, line] : other_) places[signature_of(line)][1].push_back(number);
  places.erase(0);
  std::vector<Anchor> unique;
  for (const auto& [here, there] : std::views::values(places))
    if (here.size() == 1 && there.size() == 1) unique.emplace_back(here[0], there[0] - here[0]);
  std::ranges::sort(unique);
  std::vector<Anchor> anchors;
  for (size_t i = 0; i < unique.size(); ++i) {
    const int64_t shift = unique[i].second;
    const bool is_last = i + 1 == unique.size();
    if (shift == (i == 0 ? 0 : unique[i - 1].second) ||
        (is_last ? goes_by_text_ : shift == unique[i + 1].second))
      anchors.push_back(unique[i]);
  }
  return anchors;
}

int LineShifts::likeness(int64_t number, int64_t shift) const {
  const auto twin = other_.find(number + shift);
  if (twin == other_.end()) return 0;
  const Both<const ListedLine*> lines = {&own_.at(number), &twin->second};
  const Digest signature = signature_of(*lines[0]);
  if (signature != 0 && signature == signature_of(*lines[1])) return 3;
  if (goes_by_text_ || !lines[0]->first_run || !lines[1]->first_run) return 0;
  return 1 + std::ranges::any_of(lines[0]->shapes,
                                 [&](Digest shape) { return lines[1]->shapes.contains(shape); });
}

// Lines were removed or added between the anchors. The place is the one that leaves the others most
// alike, and among equals one where a line ran.
void LineShifts::add_change(Anchor before, Anchor after) {
  const int64_t removed = std::max<int64_t>(before.second - after.second, 0);
  const int64_t added = std::max<int64_t>(after.second - before.second, 0);
  std::set<int64_t> places = {before.first + 1};
  for (const int64_t number : std::views::keys(own_)) places.insert(number);
  for (const int64_t number : std::views::keys(other_)) places.insert(number - before.second);

  int64_t best = before.first + 1;
  std::pair best_score(INT32_MIN, false);
  int gain = 0;  // over a change right after the first anchor
  auto early = own_.upper_bound(before.first);
  auto late = own_.upper_bound(before.first + removed);
  for (const int64_t place : places) {
    if (place <= before.first || place + removed > after.first) continue;
    for (; early->first < place; ++early) gain += likeness(early->first, before.second);
    for (; late->first < place + removed; ++late) gain -= likeness(late->first, after.second);
    const std::pair score(
        gain, has_code(own_, place, removed) || has_code(other_, place + before.second, added));
    if (score <= best_score) continue;
    best_score = score;
    best = place;
  }
  stretches_[best] = {before.second, /*is_missing=*/true};
  stretches_[std::min(best + removed, after.first)] = {after.second};
}

}  // namespace ripwalk::analysis::diff
