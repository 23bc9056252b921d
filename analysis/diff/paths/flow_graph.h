// Every way that either trace took through its functions, and from that where two ways must meet:
// at their nearest common post-dominator. A call counts as one step of its caller.
#pragma once

#include <vector>

#include "analysis/diff/paths/instruction_keys.h"
#include "analysis/machine/thread_state.h"
#include "model/event_stream.h"
#include "model/open_calls.h"

namespace ripwalk::analysis::diff {

class FlowGraph {
 public:
  // Reads both traces from start to end.
  FlowGraph(const Both<EventSource*>& sources, InstructionKeys& points);

  // The first point that all ways from both pass before their function ends, if there is one.
  std::optional<InstructionKey> meeting_of(InstructionKey a, InstructionKey b) const;

 private:
  using Vertex = uint32_t;  // a point plus one
  static constexpr Vertex exit = 0;

  struct Ends {
    Vertex first = exit;
    Vertex last = exit;
  };
  struct Open {
    int32_t depth;
    Vertex last;
  };

  void read(EventSource& source, size_t side, InstructionKeys& points);
  // Takes a step, or a block whose inner edges are there.
  void follow(OpenCalls<Open>& open, ThreadState& thread, const auto& stretch, const Site& start,
              Ends ends);
  Ends add_inner_edges(const BlockShape& shape, size_t side, InstructionKeys& points);
  void add_edge(Vertex from, Vertex to);
  void add_ways_out();
  std::vector<Vertex> order_from_exit();
  void find_post_dominators();
  Vertex common(Vertex a, Vertex b) const;

  std::vector<std::vector<Vertex>> successors_;
  std::vector<std::vector<Vertex>> predecessors_;
  std::vector<Vertex> unfinished_;  // where calls stood when their thread's trace ended
  std::vector<uint32_t> rank_;      // in post-order from the exit, against the edges
  std::vector<Vertex> post_dominator_;
};

}  // namespace ripwalk::analysis::diff
