#include "output/html/data/lost_returns.h"

#include <algorithm>

#include "output/text/backtrace_text.h"

namespace ripwalk::output::html {

std::optional<AddressRange> overwritten_return_slot(const analysis::ThreadState& thread) {
  const auto calls = thread.calls.activations();
  if (calls.empty() || !calls.back().call) return std::nullopt;
  const Architecture architecture = thread.process->architecture;
  const AddressRange slot{calls.back().cfa - word_size(architecture), calls.back().cfa};
  const std::optional<uint64_t> held = thread.process->memory.read_word(slot.start, architecture);
  if (!held || *held == calls.back().call->next_rip().value) return std::nullopt;
  return slot;
}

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
