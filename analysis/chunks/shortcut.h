// Brings a Machine to a moment of a .rip file by reading only the chunks that matter. It restores a
// checkpoint after each gap.
#pragma once

#include <set>

#include "analysis/chunks/chunk_walk.h"
#include "analysis/machine/machine.h"
#include "analysis/moment/replay.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

// Null unless it reads a .rip file.
inline trace::RipReader* store_of(EventSource& source) {
  return dynamic_cast<trace::RipReader*>(&source);
}

class Shortcut {
 public:
  // The machine is new, and the caller gives it each event. `stops` are further chunks to read.
  Shortcut(trace::RipReader& store, Machine& machine, const Moment& moment,
           std::set<size_t> stops = {});

  // Gives the machine all that lies before the chunk of the moment, without the caller.
  void skip_to_goal();
  void allow_packed(bool is_allowed) { store_.allow_packed(is_allowed); }
  // It goes on past the moment, to the end of the trace.
  const Event* next();

 private:
  void plan(const Moment& moment);
  void go_to_next_stop();

  trace::RipReader& store_;
  Machine& machine_;
  std::set<size_t> stops_;  // that are still to come
  ChunkWalk walk_;
};

}  // namespace ripwalk::analysis
