// The shortest way through a trace that brings a Machine to a moment. In a .rip file it leads
// through the chunks that matter, and restores a checkpoint after each gap. Any other trace is read
// from its start.
#pragma once

#include <set>

#include "analysis/chunks/chunk_walk.h"
#include "analysis/moment/replay.h"

namespace ripwalk::analysis {

// Null unless it reads a .rip file.
inline trace::RipReader* store_of(EventSource& source) {
  return dynamic_cast<trace::RipReader*>(&source);
}

class Shortcut {
 public:
  // The machine is new, and the caller gives it each event. `stops` are further chunks to read.
  Shortcut(EventSource& source, Machine& machine, const Moment& moment,
           std::set<size_t> stops = {});

  // Gives the machine all that lies before the chunk of the moment, without the caller.
  void skip_to_goal();

  // It goes on past the moment, to the end of the trace.
  const Event* next();

 private:
  void plan(const Moment& moment);
  void go_to_next_stop();

  EventSource& source_;
  trace::RipReader* store_;
  Machine& machine_;
  std::set<size_t> stops_;  // that are still to come
  std::optional<ChunkWalk> walk_;
};

}  // namespace ripwalk::analysis
