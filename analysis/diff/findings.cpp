#include "analysis/diff/findings.h"

#include <algorithm>

namespace ripwalk::analysis::diff {
namespace {

constexpr size_t most_places = 1000;               // in each group
constexpr size_t assured_occurrences = 10;         // at each place
constexpr size_t most_further_occurrences = 2000;  // in each group

using Mismatch = Findings::Mismatch;

bool is_set_aside(const Mismatch& mismatch) {
  return mismatch.kind != Level::control && noise_of(mismatch.cause);
}

bool only_follows(const Mismatch& mismatch) {
  return mismatch.kind == Level::data && is_real(mismatch.cause) && !mismatch.is_origin;
}

}  // namespace

Findings::Entry* Findings::count(const Mismatch& mismatch) {
  const auto level = static_cast<size_t>(mismatch.kind);
  const bool set_aside = is_set_aside(mismatch);
  if (set_aside) ++set_aside_[level][static_cast<size_t>(*noise_of(mismatch.cause))];
  const size_t group = 3 * level + (set_aside ? 2 : only_follows(mismatch) ? 1 : 0);
  const auto known = by_place_[group].find(mismatch.place);
  last_ = known == by_place_[group].end() ? add(mismatch, group) : known->second;
  if (last_ == no_entry) {
    unlisted_[level] += !set_aside;
    return nullptr;
  }
  Difference& difference = entries_[last_].difference;
  if (difference.count++ < assured_occurrences ||
      (!set_aside && further_occurrences_[group]++ < most_further_occurrences))
    difference.occurrences.push_back({mismatch.steps});
  return &entries_[last_];
}

void Findings::keep_details(Difference described, Occurrence& occurrence) {
  occurrence.call = std::move(described.call);
  occurrence.arguments = std::move(described.arguments);
  occurrence.values = std::move(described.values);
  occurrence.outcomes = std::move(described.outcomes);
}

size_t Findings::add(const Mismatch& mismatch, size_t group) {
  if (by_place_[group].size() == most_places) return no_entry;
  Difference difference{
      .kind = mismatch.kind, .noise = noise_of(mismatch.cause), .follows = only_follows(mismatch)};
  if (mismatch.cause >= Label::first_listed) {
    const Entry& cause =
        entries_[static_cast<size_t>(mismatch.cause) - static_cast<size_t>(Label::first_listed)];
    const bool is_parting = cause.difference.kind == Level::control;
    difference.origin = {cause.source, cause.difference.at[0],
                         is_parting ? std::vector<ValuePair>() : cause.difference.values};
  }
  entries_.push_back({std::move(difference)});
  return by_place_[group][mismatch.place] = entries_.size() - 1;
}

Label Findings::label_for(const Mismatch& mismatch) const {
  const bool passes_on = mismatch.kind != Level::control && !mismatch.is_origin;
  if (is_set_aside(mismatch) || (passes_on && is_real(mismatch.cause))) return mismatch.cause;
  if (last_ == no_entry) return Label::unlisted;
  return static_cast<Label>(static_cast<size_t>(Label::first_listed) + last_);
}

void Findings::hand_over(Report& report) {
  const auto note_beyond = [&](Level kind) {
    report.differs_beyond = std::min(report.differs_beyond.value_or(kind), kind);
  };
  report.noise_reached_calls = noise_reached_calls_;
  std::array<std::vector<Difference>, 4> by_kind;
  for (Entry& entry : entries_) {
    Difference& difference = entry.difference;
    const bool is_noise = difference.kind != Level::control && difference.noise;
    report.inputs_differ |= !difference.noise;
    // A folded call that is given other values may take another path.
    report.folded_calls_may_differ |=
        difference.kind > report.level && !is_noise && !difference.call.empty();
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
