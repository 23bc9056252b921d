// Gathers differences by place. Describing one costs time, so past a limit they are only counted.
#pragma once

#include <deque>
#include <unordered_map>

#include "analysis/diff/label.h"

namespace ripwalk::analysis::diff {

class Findings {
 public:
  struct Mismatch {
    Level kind = Level::data;
    uint64_t place = 0;
    Both<uint64_t> steps{};
    Label cause = Label::unseen;  // below `control`, noise sets the sighting aside
    bool is_origin = false;       // values stem from it even if it has a real cause
  };

  struct Entry {
    Difference difference;
    Source source;  // of the values that stem from it
  };

  // Gives the label for the values that it makes differ. `describe` takes an Entry.
  Label note(const Mismatch& mismatch, const auto& describe) {
    Entry* const entry = count(mismatch);
    if (entry && entry->difference.count == 1) {
      describe(*entry);
    } else if (entry && entry->difference.count == entry->difference.occurrences.size()) {
      Entry again;
      describe(again);
      keep_details(std::move(again.difference), entry->difference.occurrences.back());
    }
    return label_for(mismatch);
  }
  // The entry of the last sighting, or null if there was no room for it.
  Entry* last_entry() { return last_ == no_entry ? nullptr : &entries_[last_]; }

  void note_noise_in_call() { noise_reached_calls_ = true; }

  // Moves what counts at the report's level into it.
  void hand_over(Report& report);

 private:
  static constexpr size_t no_entry = ~size_t{0};

  Entry* count(const Mismatch& mismatch);
  static void keep_details(Difference described, Occurrence& occurrence);
  size_t add(const Mismatch& mismatch, size_t group);
  Label label_for(const Mismatch& mismatch) const;

  // Each level has a group for places with causes of their own, those that follow, and noise.
  static constexpr size_t group_count = 3 * 4;

  std::deque<Entry> entries_;
  std::array<std::unordered_map<uint64_t, size_t>, group_count> by_place_;
  std::array<size_t, group_count> further_occurrences_{};
  std::array<uint64_t, 4> unlisted_{};  // by level, like the next
  std::array<std::array<uint64_t, noise_count>, 4> set_aside_{};
  size_t last_ = no_entry;
  bool noise_reached_calls_ = false;
};

}  // namespace ripwalk::analysis::diff
