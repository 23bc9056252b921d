#include "analysis/diff/findings.h"

#include <algorithm>

namespace ripwalk::analysis::diff {
namespace {

constexpr size_t most_places = 1000;  // in each group
constexpr size_t most_partings = 1000;
constexpr size_t most_occurrences = 10;

using Sighting = Findings::Sighting;

bool is_set_aside(const Sighting& sighting) {
  return sighting.kind != Level::control && noise_of(sighting.cause);
}

bool only_follows(const Sighting& sighting) {
  return sighting.kind == Level::data && is_real(sighting.cause) && !sighting.is_origin;
}

}  // namespace

Findings::Entry* Findings::count(const Sighting& sighting) {
  const auto level = static_cast<size_t>(sighting.kind);
  const bool set_aside = is_set_aside(sighting);
  if (set_aside) ++set_aside_[level][static_cast<size_t>(*noise_of(sighting.cause))];
  const size_t group = 3 * level + (set_aside ? 2 : only_follows(sighting) ? 1 : 0);
  const auto known = by_place_[group].find(sighting.place);
  last_ = known == by_place_[group].end() ? add(sighting, group) : known->second;
  if (last_ == no_entry) {
    unlisted_[level] += !set_aside;
    return nullptr;
  }
  Difference& difference = entries_[last_].difference;
  if (difference.count++ < (sighting.kind == Level::control ? most_partings : most_occurrences))
    difference.occurrences.push_back({sighting.steps});
  return &entries_[last_];
}

size_t Findings::add(const Sighting& sighting, size_t group) {
  if (by_place_[group].size() == most_places) return no_entry;
  Difference difference{
      .kind = sighting.kind, .noise = noise_of(sighting.cause), .follows = only_follows(sighting)};
  if (sighting.cause >= Label::first_listed) {
    const Entry& source =
        entries_[static_cast<size_t>(sighting.cause) - static_cast<size_t>(Label::first_listed)];
    const bool is_parting = source.difference.kind == Level::control;
    difference.origin = {source.origin, source.difference.at[0],
                         is_parting ? std::vector<NamedValues>() : source.difference.values};
  }
  entries_.push_back({std::move(difference)});
  return by_place_[group][sighting.place] = entries_.size() - 1;
}

Label Findings::label_for(const Sighting& sighting) const {
  const bool passes_on = sighting.kind != Level::control && !sighting.is_origin;
  if (is_set_aside(sighting) || (passes_on && is_real(sighting.cause))) return sighting.cause;
  if (last_ == no_entry) return Label::unlisted;
  return static_cast<Label>(static_cast<size_t>(Label::first_listed) + last_);
}

void Findings::hand_over(Report& report) {
  const auto note_beyond = [&](Level kind) {
    report.differs_beyond = std::min(report.differs_beyond.value_or(kind), kind);
  };
  std::array<std::vector<Difference>, 4> by_kind;
  for (Entry& entry : entries_) {
    Difference& difference = entry.difference;
    const bool is_noise = difference.kind != Level::control && difference.noise;
    if (difference.kind <= report.level)
      (is_noise ? report.noise : by_kind[static_cast<size_t>(difference.kind)])
          .push_back(std::move(difference));
    else if (!is_noise)
      note_beyond(difference.kind);
  }

  for (size_t level = 0; level < unlisted_.size(); ++level) {
    if (static_cast<Level>(level) > report.level) break;
    std::ranges::move(by_kind[level], std::back_inserter(report.differences));
    report.unlisted += unlisted_[level];
    for (size_t noise = 0; noise < noise_count; ++noise)
      report.set_aside[noise] += set_aside_[level][noise];
  }
}

}  // namespace ripwalk::analysis::diff
