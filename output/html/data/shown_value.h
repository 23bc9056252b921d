// What the page shows of a value in memory, be it a stack slot, a heap cell or a global.
#pragma once

#include "analysis/values/value.h"
#include "output/html/data/heap_blocks.h"
#include "output/html/data/last_writers.h"
#include "output/html/data/links.h"

namespace ripwalk::output::html {

struct ShownValue {
  struct Member {
    std::string name;
    std::string text;
  };

  // The members of a Held in page/data.js.
  void write(trace::JsonText& json) const;

  std::string text;
  StepIndex writer = never;
  bool is_leftover = false;
  std::vector<analysis::LinkId> links;
  std::vector<BlockArrow> arrows;
  std::vector<Member> members;      // of a std::vector or a std::string
  std::vector<AddressRange> reads;  // the memory that its text depends on
};

// A process's memory as a thread finds it now.
class MemoryView {
 public:
  MemoryView(const analysis::ThreadState& viewer, const LastWriters& writers, Links& links,
             HeapBlocks& blocks)
      : thread(viewer), writers_(writers), links_(links), blocks_(blocks) {}

  // Without its text. What was written before `owned_since` is left over from some other use.
  ShownValue show(AddressRange range, StepIndex owned_since) const;
  ShownValue show(const analysis::Value& value, StepIndex owned_since) const;

  const analysis::ThreadState& thread;

 private:
  void add_arrows(const analysis::Value& value, StepIndex owned_since, ShownValue& shown) const;

  const LastWriters& writers_;
  Links& links_;
  HeapBlocks& blocks_;
};

}  // namespace ripwalk::output::html
