// Chooses how to step out of a frame that stands at a given address.
#pragma once

#include "symbols/loaded_file.h"
#include "symbols/unwind/frame_rule.h"

namespace ripwalk::symbols {

// How a frame came to stand where it does.
enum class PcKind {
  running,  // it is innermost, or a signal interrupted it
  calling,
};

struct FramePlan {
  enum class Method {
    rule,  // the first of `rules`
    libunwind,
    guess,  // the first of `rules` that leads to a return address
  };

  Method method = Method::guess;
  Via via = Via::rbp;
  std::vector<FrameRule> rules;
  // An address in the current instruction. A return address is past it, and after a function's
  // last call it is past the function too.
  Address inside;
  bool is_signal_frame = false;
};

// From the code alone, the likeliest first. `routine` is null if its bounds aren't known.
std::vector<FrameRule> guess_rules(const Routine* routine, Address rip, PcKind pc_kind,
                                   const MemoryReader& memory, Architecture architecture);

// `file` is null for code outside all files.
FramePlan plan_frame(const LoadedFile* file, Address rip, PcKind pc_kind,
                     const MemoryReader& memory, Architecture architecture);

}  // namespace ripwalk::symbols
