// The chunk of a moment, replayed once for all the searches that start in it.
#pragma once

#include "analysis/origins/backtrack.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

class Lookback {
 public:
  Lookback(trace::RipReader& store, const Moment& moment);

  // The moment, without places.
  const SearchTarget& end() const { return end_; }
  // Whether a search can start before that step.
  bool covers(uint64_t step) const;
  // `chunks_left` is how many earlier chunks it may read. It has given up if they run out.
  Chain search(const SearchTarget& target, const SearchLimits& limits, size_t& chunks_left);

 private:
  trace::RipReader& store_;
  Machine machine_{Follow::no_memory};
  History history_{machine_};
  History::Past past_;  // a search uses up the history's own
  SearchTarget end_;
};

}  // namespace ripwalk::analysis
