#include "analysis/filters/gap_bridge.h"

#include <algorithm>
#include <array>
#include <utility>

namespace ripwalk::analysis {
namespace {

// A reader who began deep down knows only the innermost calls. It hears of more before they run
// out.
constexpr size_t fewest_known_calls = 64;
// Unchanged bytes between two changes take less room than another block would.
constexpr size_t longest_filler = 24;

// What is known of each byte at the top of a stack.
using Window = std::array<std::optional<uint8_t>, red_zone_size + State::Delta::stack_bytes>;

Window window_of(const std::vector<MemoryBlock>& blocks, Address start) {
  Window window;
  for (const MemoryBlock& block : blocks)
    std::ranges::copy(block.bytes, window.begin() + (block.address - start));
  return window;
}

void keep_changed_registers(RegisterSubset& now, const RegisterSubset& known) {
  for (Register reg = Register::rax; reg < Register::end; reg = reg + 1)
    if (reg != Register::rsp && known.present[index_of(reg)] &&
        std::ranges::equal(now.values.bytes(reg), known.values.bytes(reg)))
      now.present.reset(index_of(reg));
}

void keep_changed_stack(State& state, const KnownMemory& memory) {
  const AddressRange top = stack_top(state.registers.values.rsp(), State::Delta::stack_bytes);
  const Window now = window_of(std::exchange(state.stack, {}), top.start);
  Window known = window_of(memory.blocks_in(top), top.start);
  size_t stale = now.size();
  while (stale > 0 && (now[stale - 1] || !known[stale - 1])) --stale;
  if (stale > 0) state.delta->stale_below = top.start + stale;
  std::fill_n(known.begin(), stale, std::nullopt);

  for (size_t first = 0; first < now.size(); ++first) {
    if (now[first] == known[first]) continue;
    size_t last = first;
    for (size_t at = first; at < now.size() && now[at] && at <= last + longest_filler; ++at)
      if (now[at] != known[at]) last = at;
    MemoryBlock& block = state.stack.emplace_back(MemoryBlock{top.start + first});
    for (size_t at = first; at <= last; ++at) block.bytes.push_back(*now[at]);
    first = last;
  }
}

}  // namespace

State GapBridge::state_after(Gap gap, const Machine& whole, const ThreadState& thread,
                             const Site* next) {
  const ThreadState& known = reader_.thread(thread.number);
  const size_t ended = std::min(gap.calls_before - gap.lasting_calls, known.calls.size());
  const size_t new_calls = thread.calls.size() - gap.lasting_calls;
  const size_t standing = known.calls.size() - ended;
  const bool can_build_on_it = known.started && !gap.has_switched &&
                               thread.value_of(Register::rsp) &&
                               (known.registers.present & ~thread.registers.present).none() &&
                               new_calls < Machine::usual_frames && standing <= gap.lasting_calls &&
                               standing >= std::min(gap.lasting_calls, fewest_known_calls);
  if (!can_build_on_it) return whole.state_of(thread, next, State::Delta::stack_bytes);

  State state = whole.state_of(thread, next, State::Delta::stack_bytes, new_calls + 1);
  state.delta = {.calls_ended = ended};
  // The step that follows names its own place.
  if (next)
    state.backtrace[0] = {.rip = next->rip, .via = Via::call, .cfa = state.backtrace[0].cfa};
  if (next && new_calls == 0) state.backtrace.clear();
  keep_changed_registers(state.registers, known.registers);
  keep_changed_stack(state, known.process->memory);
  return state;
}

}  // namespace ripwalk::analysis
