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

bool is_bare(const ListedLine& line) {
  return line.source && (line.words.empty() || line.words == SourceWords{"{"});
}

bool has_code(const ListedFile& file, int64_t first, int64_t count) {
  return count > 0 && std::any_of(file.lower_bound(first), file.lower_bound(first + count),
                                  [](const auto& entry) { return !entry.second.shapes.empty(); });
}

}  // namespace

LineShifts::LineShifts(const ListedFile& in_a, const ListedFile& in_b)
    : a_(in_a), b_(in_b), goes_by_text_(texts_differ(in_a, in_b)) {
  for (auto& stretches : stretches_) stretches[INT64_MIN] = {};
  Anchor last = {0, 0};
  for (const Anchor& anchor : find_anchors()) {
    if (anchor.second != last.second) add_change(last, anchor);
    last = anchor;
  }
}

LineShifts::Target LineShifts::target_of(size_t side, int64_t number) const {
  const Target& stretch = std::prev(stretches_[side].upper_bound(number))->second;
  return {number + stretch.number, stretch.is_missing};
}

// 0 if the trace doesn't show enough of the line.
Digest LineShifts::signature_of(const ListedLine& line) const {
  if (!goes_by_text_ && !line.defines.empty()) return digest_of(line.defines);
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
  for (const auto& [number, line] : a_) places[signature_of(line)][0].push_back(number);
  for (const auto& [number, line] : b_) places[signature_of(line)][1].push_back(number);
  places.erase(0);
  std::vector<Anchor> unique;
  for (const auto& [here, there] : std::views::values(places))
    if (here.size() == 1 && there.size() == 1) unique.emplace_back(here[0], there[0] - here[0]);
  std::ranges::sort(unique);
  std::vector<Anchor> anchors;
  for (size_t i = 0; i < unique.size(); ++i) {
    const int64_t shift = unique[i].second;
    if (shift == (i == 0 ? 0 : unique[i - 1].second) || i + 1 == unique.size() ||
        shift == unique[i + 1].second)
      anchors.push_back(unique[i]);
  }
  return anchors;
}

int LineShifts::likeness(int64_t number, int64_t shift) const {
  // Both traces have B's text, where work can't stand on a line that is empty or only a brace.
  for (const ListedFile* file : {&a_, &b_})
    if (const auto text = file->find(number + shift); !goes_by_text_ &&
                                                      !a_.at(number).shapes.empty() &&
                                                      text != file->end() && is_bare(text->second))
      return -2;
  const auto twin = b_.find(number + shift);
  if (twin == b_.end()) return 0;
  const Both<const ListedLine*> lines = {&a_.at(number), &twin->second};
  const Digest signature = signature_of(*lines[0]);
  if (signature != 0 && signature == signature_of(*lines[1])) return 3;
  if (goes_by_text_ || !lines[0]->first_run || !lines[1]->first_run) return 0;
  return 1 + std::ranges::any_of(lines[0]->shapes,
                                 [&](Digest shape) { return lines[1]->shapes.contains(shape); });
}

// Lines were removed or added between the anchors. The place is the one that leaves the others most
// alike, and among equals one where a line ran. No line is called missing on a guess.
void LineShifts::add_change(Anchor before, Anchor after) {
  const int64_t removed = std::max<int64_t>(before.second - after.second, 0);
  const int64_t added = std::max<int64_t>(after.second - before.second, 0);
  std::set<int64_t> places = {before.first + 1};
  for (const int64_t number : std::views::keys(a_)) places.insert(number);
  for (const int64_t number : std::views::keys(b_)) places.insert(number - before.second);

  int64_t best = before.first + 1;
  std::pair best_score(INT32_MIN, false);
  bool is_unsure = false;
  int gain = 0;  // over a change right after the first anchor
  auto early = a_.upper_bound(before.first);
  auto late = a_.upper_bound(before.first + removed);
  for (const int64_t place : places) {
    if (place <= before.first || place + removed > after.first) continue;
    for (; early->first < place; ++early) gain += likeness(early->first, before.second);
    for (; late->first < place + removed; ++late) gain -= likeness(late->first, after.second);
    const std::pair score(
        gain, has_code(a_, place, removed) || has_code(b_, place + before.second, added));
    is_unsure |= score == best_score && !goes_by_text_;
    if (score <= best_score) continue;
    is_unsure = false;
    best_score = score;
    best = place;
  }
  stretches_[0][best] = {before.second, !is_unsure};
  stretches_[0][best + removed] = {after.second};
  stretches_[1][best + before.second] = {-before.second, !is_unsure};
  stretches_[1][best + before.second + added] = {-after.second};
}

}  // namespace ripwalk::analysis::diff
