// The shortest way through a trace that brings a Machine to a moment. In a .rip file it leads
// through the chunks that matter, and restores a checkpoint after each gap. Any other trace is read
// from its start.
#pragma once

#include <set>

#include "analysis/moment/replay.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

// Null unless it reads a .rip file.
inline trace::RipReader* store_of(EventSource& source) {
  return dynamic_cast<trace::RipReader*>(&source);
}

class Shortcut : public EventSource {
 public:
  // The machine is new, and the caller gives it each event. `stops` are further chunks to read.
  Shortcut(EventSource& source, Machine& machine, const Moment& moment,
           std::set<size_t> stops = {});

  // Gives the machine all that lies before the chunk of the moment, without the caller.
  void skip_to_goal();

  // It goes on past the moment, to the end of the trace.
  const Event* next() override;
  void rewind() override;

 private:
  void plan(const Moment& moment);
  void go_to(size_t chunk);

  EventSource& source_;
  trace::RipReader* store_;
  Machine& machine_;
  std::set<size_t> stops_;  // that are still to come
  size_t next_chunk_ = 0;   // the first that the machine hasn't had
};

}  // namespace ripwalk::analysis
