#include "analysis/diff/paths/flow_graph.h"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/machine/machine.h"

namespace ripwalk::analysis::diff {
namespace {

constexpr uint32_t unreached = ~uint32_t{0};

}  // namespace

FlowGraph::FlowGraph(const Both<EventSource*>& sources, InstructionKeys& points) {
  for (size_t side = 0; side < 2; ++side) read(*sources[side], side, points);
  successors_.resize(points.count() + 1);
  predecessors_.resize(successors_.size());
  for (Vertex from = 0; from < successors_.size(); ++from)
    for (const Vertex to : successors_[from]) predecessors_[to].push_back(from);
  add_ways_out();
  find_post_dominators();
}

void FlowGraph::follow(OpenCalls<Open>& open, ThreadState& thread, const auto& stretch,
                       const Site& start, Ends ends) {
  const auto leave = [&](const std::vector<Open>& calls) { add_edge(calls.back().last, exit); };
  thread.arrive_at(start, stretch.depth);
  std::vector<Open>& calls = open.return_to(thread.calls.level(), leave);
  if (!calls.empty() && calls.back().depth == stretch.depth)
    add_edge(std::exchange(calls.back().last, ends.last), ends.first);
  else
    calls.push_back({stretch.depth, ends.last});
  thread.follow_calls(stretch);
  if (thread.last_flow == Flow::ret) open.return_to(thread.calls.level(), leave);
}

void FlowGraph::read(EventSource& source, size_t side, InstructionKeys& points) {
  Machine machine(Follow::no_memory);
  std::map<ThreadNumber, OpenCalls<Open>> threads;
  const auto abandon = [&](const std::vector<Open>& calls) {
    unfinished_.push_back(calls.back().last);
  };
  ShapeTable<Ends> blocks;
  source.rewind();
  source.allow_packed(true);
  while (const Event* event = source.next()) {
    if (const auto* steps = std::get_if<Steps>(event)) {
      OpenCalls<Open>& open = threads[steps->thread];
      ThreadState& thread = machine.thread(steps->thread);
      for (const Step& step : steps->steps) {
        const Vertex vertex = points.of(side, *step.site) + 1;
        follow(open, thread, step, *step.site, {vertex, vertex});
      }
      continue;
    }
    if (const auto* packed = std::get_if<PackedSteps>(event)) {
      OpenCalls<Open>& open = threads[packed->thread];
      ThreadState& thread = machine.thread(packed->thread);
      for (const PackedBlock& block : packed->blocks) {
        Ends& ends = blocks[*block.shape];
        if (ends.first == exit) ends = add_inner_edges(*block.shape, side, points);
        follow(open, thread, block, *block.shape->first, ends);
      }
      continue;
    }
    machine.apply(*event);
    const auto* state = std::get_if<State>(event);
    if (state && state->reason == State::Reason::start) threads[state->thread].end_all(abandon);
  }
  for (auto& [thread, open] : threads) open.end_all(abandon);
}

FlowGraph::Ends FlowGraph::add_inner_edges(const BlockShape& shape, size_t side,
                                           InstructionKeys& points) {
  const Vertex first = points.of(side, *shape.first) + 1;
  Vertex last = first;
  for (const BlockShape::Member& member : std::span(shape.members).subspan(1)) {
    const Vertex next = points.of(side, *member.site) + 1;
    add_edge(std::exchange(last, next), next);
  }
  return {first, last};
}

void FlowGraph::add_edge(Vertex from, Vertex to) {
  if (from >= successors_.size()) successors_.resize(from + 1);
  std::vector<Vertex>& known = successors_[from];
  const auto place = std::ranges::lower_bound(known, to);
  if (place == known.end() || *place != to) known.insert(place, to);
}

// A trace may stop anywhere, so that says nothing about the ways out of a function, unless it has
// no other. A loop that is never left then gets one at its head: the point that ran first.
void FlowGraph::add_ways_out() {
  std::vector<bool> can_leave(successors_.size());
  const auto flood = [](Vertex from, const auto& edges, std::vector<bool>& seen) {
    Vertex lowest = from;
    seen[from] = true;
    for (std::vector<Vertex> waiting = {from}; !waiting.empty();) {
      const Vertex vertex = waiting.back();
      waiting.pop_back();
      lowest = std::min(lowest, vertex);
      for (const Vertex next : edges[vertex])
        if (!seen[next]) seen[waiting.emplace_back(next)] = true;
    }
    return lowest;
  };
  flood(exit, predecessors_, can_leave);
  std::vector<bool> explored(successors_.size());
  // Dead ends, such as calls of exit(), come first.
  std::ranges::partition(unfinished_, [&](Vertex last) { return successors_[last].empty(); });
  for (const Vertex last : unfinished_) {
    if (can_leave[last] && !successors_[last].empty()) continue;
    const Vertex way_out = flood(last, successors_, explored);
    add_edge(way_out, exit);
    predecessors_[exit].push_back(way_out);
    flood(way_out, predecessors_, can_leave);
  }
}

std::vector<FlowGraph::Vertex> FlowGraph::order_from_exit() {
  std::vector<Vertex> order;
  rank_.assign(successors_.size(), unreached);
  rank_[exit] = 0;
  for (std::vector<std::pair<Vertex, size_t>> path = {{exit, 0}}; !path.empty();) {
    auto& [vertex, tried] = path.back();
    if (tried == predecessors_[vertex].size()) {
      rank_[vertex] = order.size();
      order.push_back(vertex);
      path.pop_back();
    } else if (const Vertex next = predecessors_[vertex][tried++]; rank_[next] == unreached) {
      rank_[next] = 0;
      path.emplace_back(next, 0);
    }
  }
  std::ranges::reverse(order);
  return order;
}

// The iteration of Cooper, Harvey and Kennedy, on the reversed graph.
void FlowGraph::find_post_dominators() {
  const std::vector<Vertex> order = order_from_exit();
  post_dominator_.assign(successors_.size(), unreached);
  post_dominator_[exit] = exit;
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Vertex vertex : std::span(order).subspan(1)) {
      Vertex found = unreached;
      for (const Vertex next : successors_[vertex])
        if (post_dominator_[next] != unreached)
          found = found == unreached ? next : common(found, next);
      changed |= std::exchange(post_dominator_[vertex], found) != found;
    }
  }
}

FlowGraph::Vertex FlowGraph::common(Vertex a, Vertex b) const {
  while (a != b) {
    Vertex& lower = rank_[a] < rank_[b] ? a : b;
    lower = post_dominator_[lower];
  }
  return a;
}

std::optional<InstructionKey> FlowGraph::meeting_of(InstructionKey a, InstructionKey b) const {
  for (const Vertex vertex : {a + 1, b + 1})
    if (vertex >= rank_.size() || rank_[vertex] == unreached) return std::nullopt;
  const Vertex meeting = common(a + 1, b + 1);
  return meeting == exit ? std::nullopt : std::optional(meeting - 1);
}

}  // namespace ripwalk::analysis::diff
