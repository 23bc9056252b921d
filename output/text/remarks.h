// What a step did, in a few words: "eax: 12 → 14", "not taken: 12 > 10 (signed)".
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "analysis/values/step_namer.h"
#include "output/text/remark_plan.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// "main+9" for the call at main+4. It goes by address, since a call's stand-in has no id.
class ReturnPlaces {
 public:
  const std::string& after(const Site& call, const analysis::Image& image);

 private:
  std::unordered_map<const Site*, std::string> texts_;
};

class Remarks {
 public:
  // Whether to add what a write of eax, ax or al made of rax.
  enum class WholeRegisters : uint8_t { hidden, shown };

  explicit Remarks(Terminal terminal = {}, WholeRegisters whole = WholeRegisters::hidden)
      : terminal_(terminal), whole_(whole) {}

  // Replaces `out`. Two spaces part its items. A branch is explained by the comparison before it,
  // so steps must come in order.
  void write(std::string& out, const RemarkPlan& plan, const Step& step,
             const analysis::ThreadState& before, const analysis::LiveHeap& heap);
  // The thread has run instructions that did not pass through here.
  void forget(ThreadNumber thread) {
    comparisons_[thread] = {};
    names_.forget();
  }
  void release_sites() {
    return_places_ = {};
    names_.release_sites();
  }

 private:
  Terminal terminal_;
  WholeRegisters whole_;
  ReturnPlaces return_places_;
  analysis::StepNamer names_;
  ThreadNumber thread_{};  // of the last step
  std::map<ThreadNumber, Comparison> comparisons_;
  Comparison* comparison_ = nullptr;  // that thread's
};

}  // namespace ripwalk::output
