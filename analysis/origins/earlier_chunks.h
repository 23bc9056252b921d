// Gives a backward search the chunks of a .rip file that can matter to it. While it needs one after
// another, the next are replayed on other threads.
#pragma once

#include <deque>
#include <future>
#include <memory>

#include "analysis/origins/backtrack.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

class EarlierChunks {
 public:
  // The history and its machine have had the chunk that holds `step`.
  EarlierChunks(trace::RipReader& store, uint64_t step, Machine& machine, History& history);
  ~EarlierChunks();

  // A Refill. What it gives is valid until the next call, and its sites as long as this lives.
  std::optional<Stretch> next(const Needs& needs);

 private:
  struct Replayer;
  struct Ahead {
    size_t chunk;
    Replayer* replayer;
    std::future<void> done;
  };

  bool can_matter(size_t chunk, const Needs& needs);
  bool has_site_that_writes(size_t chunk, const RegisterSet& registers);
  void replay_ahead();

  trace::RipReader& store_;
  Machine& machine_;
  History& history_;
  size_t chunk_;         // the last that was given
  size_t in_a_row_ = 0;  // how many were given without a gap
  SiteTable<RegisterSet> written_;
  std::vector<std::unique_ptr<Replayer>> replayers_;
  std::vector<Replayer*> idle_;
  Replayer* lent_ = nullptr;
  std::deque<Ahead> ahead_;  // latest chunk first
};

}  // namespace ripwalk::analysis
