// The links of every value's chain, which the page walks to show what `why` would.
#pragma once

#include <map>

#include "analysis/origins/link_graph.h"
#include "output/html/data/track.h"

namespace ripwalk::output::html {

class Links {
 public:
  Links(Pool& pool, analysis::Machine& machine)
      : graph(machine, [this](const analysis::Link* link, auto sources) { add(link, sources); }),
        pool_(pool) {}

  // From this moment on, the bytes of `mask` in the register have their present link.
  void note(StepIndex from, const analysis::ThreadState& thread, Register reg, uint64_t mask);

  // The LinkData of page/data.js.
  void write(trace::JsonText& json) const;

  analysis::LinkGraph graph;

 private:
  // Differences repeat in a loop, and so pack well.
  struct RegisterLinks {
    std::vector<int32_t> changes;  // pairs: how far the moment and the link have moved
    StepIndex from = 0;
    analysis::LinkId link = 0;
  };

  void add(const analysis::Link* link, std::span<const analysis::LinkId> sources);

  Pool& pool_;
  std::vector<int32_t> links_;
  analysis::LinkId count_ = 0;
  uint64_t last_step_ = 0;
  std::map<ThreadNumber, std::map<Register, RegisterLinks>> registers_;
};

}  // namespace ripwalk::output::html
