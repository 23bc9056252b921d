// Walks one thread of two builds side by side, line by line, until the runs really part.
//
// A compiler reorders and rewrites the code around an edit, so an act without a match proves
// nothing. It only becomes the suspect for what it writes, and a later match clears that. The runs
// have parted when a suspect leads to another store, call or path.
#pragma once

#include "analysis/diff/lines/suspects.h"
#include "analysis/diff/pairing/pairing.h"

namespace ripwalk::analysis::diff {

// What the comparisons of all threads share.
struct LineContext {
  const Both<Listing>& listings;
  Both<SiteTable<Code>> codes;

  enum class Outcome : uint8_t { none, lost, other_path, other_value };
  Outcome outcome = Outcome::none;
  Blame culprit;             // without an outcome, it is the best guess
  bool has_strayed = false;  // noise has led the runs along different paths
  ThreadNumber thread{1};
  // By function, the last time that it passed an edit.
  std::map<std::string_view, Blame> passed_edits;
};

class LineComparison : public ThreadComparison {
 public:
  LineComparison(LineContext& context, const Lanes& lanes);
  bool advance() override;

 private:
  Acts heads() const;
  bool fill(size_t count);
  void note_arguments();
  void take_equal(size_t side);
  void take_pair();
  Blame blame_for(const Acts& pair) const;
  bool match_in_block();
  bool cross_gap();
  void take_gap(Both<size_t> sizes);
  Blame cause_of_gap(Both<size_t> sizes) const;
  bool is_dropped_statement(size_t side, Both<size_t> sizes) const;
  bool has_lone_effect(size_t side, Both<size_t> sizes) const;
  bool runs_line(size_t side, const Act& act, size_t reach) const;
  void note_edit(size_t side);
  void conclude(LineContext::Outcome outcome, const Blame& culprit);

  LineContext& context_;
  Lanes lanes_;
  Both<ActQueue> queues_;
  Both<Suspects> suspects_{Suspects(0), Suspects(1)};
  bool has_begun_ = false;
  // If the last pair was a branch: what is to blame, should the two have gone different ways.
  Blame decision_;
  bool decision_is_recompiled_ = false;
};

}  // namespace ripwalk::analysis::diff
