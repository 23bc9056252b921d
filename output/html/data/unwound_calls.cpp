#include "output/html/data/unwound_calls.h"

#include <algorithm>

#include "output/text/backtrace_text.h"

namespace ripwalk::output::html {

std::string unwound_text(const Folded& folded, const analysis::ThreadState& thread) {
  if (folded.ending != Folded::Ending::jumped || !folded.registers.present[index_of(Register::rsp)])
    return {};
  const Address rsp = folded.registers.values.rsp();
  Backtrace frames = thread.backtrace({});
  // A switch to a coroutine lands in no caller, and leaves the calls open.
  if (std::ranges::count(frames, rsp, &Frame::cfa) == 0) return {};
  std::erase_if(frames,
                [&](const Frame& frame) { return frame.cfa <= folded.cfa || frame.cfa > rsp; });
  return frames.empty() ? "" : "unwound without returning: " + backtrace_summary(frames);
}

}  // namespace ripwalk::output::html
