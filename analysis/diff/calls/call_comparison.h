// Aligns one thread of two builds by its calls.
#pragma once

#include <map>

#include "analysis/diff/alignment.h"
#include "analysis/diff/calls/call_values.h"
#include "analysis/diff/findings.h"
#include "analysis/diff/pairing/pairing.h"

namespace ripwalk::analysis::diff {

// What the comparisons of all threads share.
struct CallContext {
  ComparedFunctions callees;
  Both<SiteTable<SiteRole>> roles;
  // By thread and callee: how many more calls A has left to make than B.
  std::map<ThreadNumber, std::unordered_map<CalleeId, int64_t>> surplus;
  Findings findings;
  uint64_t compared = 0;
  Alignment* alignment = nullptr;
};

// The first pass counts each function's calls.
class CallCensus : public ThreadComparison {
 public:
  CallCensus(CallContext& context, const Lanes& lanes);
  bool advance() override;

 private:
  CallContext& context_;
  Both<CallReader> readers_;
  std::unordered_map<CalleeId, int64_t>& surplus_;
};

class CallComparison : public ThreadComparison {
 public:
  CallComparison(CallContext& context, const Lanes& lanes);
  bool advance() override;

 private:
  bool ready(size_t side);
  Both<const CallEdge*> heads() const { return {readers_[0].head(), readers_[1].head()}; }
  bool heads_match() const;
  void take_pair();
  std::optional<DifferingValue> compare_results() const;
  void note_values(std::vector<DifferingValue> values, const CallEdge& call);
  Label cause_of(const std::vector<DifferingValue>& values) const;
  std::optional<Origin> ignored_origin(const DifferingValue& value) const;
  void note_parting();
  size_t side_to_move() const;
  void take(size_t side);
  Findings::Mismatch mismatch(uint64_t salt, Label cause) const;
  void place(Difference& difference) const;
  StepLocation location(size_t side) const;
  const std::string& name_of(const CallEdge& edge) const;
  Action action(size_t side) const;

  CallContext& context_;
  Lanes lanes_;
  Both<CallReader> readers_;
  std::unordered_map<CalleeId, int64_t>& surplus_;
  std::vector<CallEdge> open_;  // A's, of the calls that are paired
  Both<size_t> alone_{};        // how deep each is in calls that the other doesn't make
  bool parted_ = false;
  Difference* parting_ = nullptr;
  Both<std::optional<CallEdge>> last_ignored_;  // with a result
  std::map<Both<uint64_t>, Label> causes_;      // of the results that have differed
};

}  // namespace ripwalk::analysis::diff
