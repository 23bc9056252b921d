// Walks one thread of both runs in step. Where the paths part, each goes on alone to where they
// must meet again.
#pragma once

#include "analysis/diff/alignment.h"
#include "analysis/diff/pairing/pairing.h"
#include "analysis/diff/paths/detour_notes.h"
#include "analysis/diff/paths/flow_graph.h"
#include "analysis/diff/values/folded_calls.h"
#include "analysis/diff/values/step_comparer.h"

namespace ripwalk::analysis::diff {

// What the comparisons of all threads share.
struct PathContext {
  InstructionKeys& points;
  const FlowGraph* graph;  // without it, a comparison gives up where the paths part
  RunLabels labels;
  Findings findings;
  SiteTable<Effects> effects;  // for A's sites
  // For each of A's blocks, the latest of B's that was found to have the same instructions.
  ShapeTable<const BlockShape*> twins;
  uint64_t compared = 0;
  Alignment* alignment = nullptr;
};

class PathComparison : public ThreadComparison {
 public:
  PathComparison(PathContext& context, const Lanes& lanes);

  bool advance() override;

 private:
  enum class Timing : uint8_t { about_to_run, has_run };

  // Where both are heading, within one call.
  struct Goal {
    Both<CallLevel> levels;
    std::optional<InstructionKey> point;  // else the call's end
    Both<bool> reached{};
  };

  struct Parting {
    Label label = Label::unlisted;
    Difference* difference = nullptr;  // null if it isn't listed
    std::optional<size_t> occurrence;  // its index, if it is kept
    std::optional<Goal> goal;
    Both<DetourNotes> notes;

    bool is_first() const { return occurrence == 0; }
  };

  bool are_twins(const BlockShape& a, const BlockShape& b);
  bool are_equal(const PackedBlock& a, const PackedBlock& b);
  void count_pairs(uint64_t count);
  void take_equal_blocks();
  bool heads_match();
  bool is_cut() const;
  void take_pair();
  void take_steps(const Step& a, const Step& b);
  uint64_t place_of_call(const Call& call);
  void part();
  Label cause_of_parting(const Site* site);
  void part_at(const Site* site, Timing timing, Both<Action> outcomes);
  void move_towards_meeting();
  size_t side_to_move() const;
  bool has_reached_goal(size_t side);
  void take_alone(size_t side);
  void meet();
  void end_parting();

  PathContext& context_;
  Lanes lanes_;
  ThreadLabels labels_;
  StepComparer steps_;
  FoldedCallComparer calls_;
  bool just_branched_ = false;  // the last pair was a branch, call or return
  std::optional<Parting> parting_;
};

}  // namespace ripwalk::analysis::diff
