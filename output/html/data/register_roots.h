// The pointers to heap blocks that a thread's optimised calls keep in registers.
#pragma once

#include "analysis/values/step_namer.h"
#include "output/html/data/heap_blocks.h"

namespace ripwalk::output::html {

using RegisterPointers = std::vector<analysis::RegisterVariable>;

// Those of the program's own variables, just before the site.
RegisterPointers register_pointers_at(const Site& site);

class RegisterRoots {
 public:
  RegisterRoots(Pool& pool, HeapBlocks& blocks) : pool_(pool), blocks_(blocks) {}

  void paint(StepIndex now, const analysis::ThreadState& thread, const RegisterPointers& pointers);
  void write(trace::JsonText& json) const { track_.write(json.key("roots")); }

 private:
  struct Root {
    friend bool operator==(const Root&, const Root&) = default;

    size_t depth = 0;  // a caller keeps what it had when it made its call
    std::string name;
    BlockArrow arrow;
  };

  Pool& pool_;
  HeapBlocks& blocks_;
  std::vector<Root> roots_;  // outermost first
  Track track_;
};

}  // namespace ripwalk::output::html
