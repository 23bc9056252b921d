// How far the lines of a file have moved between two builds.
#pragma once

#include "analysis/diff/lines/listing.h"

namespace ripwalk::analysis::diff {

class LineShifts {
 public:
  // A is taken for the older build.
  LineShifts(const ListedFile& in_a, const ListedFile& in_b);

  // After an edit in place both traces have the new text, and lines are known by their code.
  bool goes_by_text() const { return goes_by_text_; }

  struct Target {
    int64_t number = 0;
    bool is_missing = false;  // the other file lacks the line, which would stand there
  };
  Target target_of(size_t side, int64_t number) const;

 private:
  using Anchor = std::pair<int64_t, int64_t>;  // a line of A, and how far it has moved

  Digest signature_of(const ListedLine& line) const;
  std::vector<Anchor> find_anchors() const;
  int likeness(int64_t number, int64_t shift) const;
  void add_change(Anchor before, Anchor after);

  const ListedFile& a_;
  const ListedFile& b_;
  bool goes_by_text_;
  Both<std::map<int64_t, Target>> stretches_;  // by their first line; the numbers are shifts
};

}  // namespace ripwalk::analysis::diff
