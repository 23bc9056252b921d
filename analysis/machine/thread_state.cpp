#include "analysis/machine/thread_state.h"

#include <algorithm>
#include <ranges>

#include "x86/instruction.h"

namespace ripwalk::analysis {
namespace {

// More than the kernel's frame with the largest register state, that of AMX.
constexpr uint64_t largest_signal_frame = 16 << 10;

}  // namespace

Address ThreadState::destination_of(const Site& branch) const {
  if (branch.flow == Flow::conditional && !last_taken) return branch.next_rip();
  if (last_loaded != 0) return {last_loaded};
  const auto instruction = x86::decode(branch.bytes.span(), branch.rip, branch.architecture);
  return instruction && instruction->target ? *instruction->target : Address{};
}

Frame ThreadState::next_frame() const {
  if (!last_site) return position;
  const bool falls_through = last_site->flow == Flow::next || last_site->flow == Flow::system_call;
  const Address rip = falls_through ? last_site->next_rip() : destination_of(*last_site);
  const bool returns = returned_to && returned_to->next_rip() == rip;
  if (returns) return process->image->caller_frame(*returned_to);
  Frame frame = process->frame_at(rip);
  // No record describes a callee that is folded, but a direct call names it.
  const std::string& callee = last_site->target;
  const bool is_direct_call = last_site->flow == Flow::call && last_loaded == 0;
  if (is_direct_call && !callee.empty() && !process->function_at(rip))
    frame.loc = function_of(callee).size() == callee.size() ? callee + "+0x0" : callee;
  return frame;
}

Backtrace ThreadState::backtrace(Frame innermost, size_t most_frames) const {
  const auto activations = calls.activations();
  Backtrace frames;
  frames.reserve(std::min(most_frames, activations.size() + 1));
  frames.push_back(std::move(innermost));
  for (size_t i = activations.size(); i-- > 0;) {
    const Activation& activation = activations[i];
    frames.back().cfa = activation.cfa;
    if (frames.size() >= most_frames || (i == 0 && !activation.call)) break;
    frames.push_back(activation.call ? process->image->caller_frame(*activation.call)
                                     : Frame{.via = Via::call});
    frames.back().cfa = {};
  }
  return frames;
}

AddressRange ThreadState::stack_below(Address cfa) const {
  for (const AddressRange stack :
       {calls.signal_stack(), calls.is_at_home() ? calls.home() : AddressRange{}})
    if (stack.contains(cfa - 1)) return {stack.start, cfa};
  // On any other stack, such as a coroutine's, a Folded lists its frames among its writes.
  return calls.home().empty() ? AddressRange{{0}, cfa} : AddressRange{};
}

AddressRange ThreadState::signal_frame(const State& handler) const {
  const Address rsp = handler.registers.values.rsp();
  AddressRange frame = range_at(rsp, largest_signal_frame);
  const uint64_t spared = process->architecture == Architecture::x86_64 ? red_zone_size : 0;
  const Address interrupted = registers.values.rsp() - spared;
  if (value_of(Register::rsp) && interrupted > rsp) frame.end = std::min(frame.end, interrupted);
  return frame;
}

const Interruption* ThreadState::interruption_ended_by(const Event& event) const {
  const auto* state = std::get_if<State>(&event);
  const auto* folded = std::get_if<Folded>(&event);
  if (!(state && state->reason == State::Reason::signal_return) &&
      !(folded && folded->resumed && folded->ending == Folded::Ending::returned))
    return nullptr;
  const RegisterSubset& changed = state ? state->registers : folded->registers;
  const Address rsp = (changed.present[index_of(Register::rsp)] ? changed : registers).values.rsp();
  const auto found = std::ranges::find(interruptions.rbegin(), interruptions.rend(), rsp,
                                       &Interruption::resumes_with);
  return found == interruptions.rend() ? nullptr : &*found;
}

void ThreadState::follow_interruptions(const Event& event, uint64_t event_number) {
  // Those that longjmp ends are never resumed.
  constexpr size_t most_nested = 64;
  const auto* state = std::get_if<State>(&event);
  const auto* folded = std::get_if<Folded>(&event);
  if (const Interruption* const over = interruption_ended_by(event))
    interruptions.resize(over - interruptions.data());
  else if (state && state->reason == State::Reason::signal_handler)
    interruptions.push_back({event_number, registers.values.rsp(), registers});
  else if (folded && !folded->resumed && folded->ending == Folded::Ending::callback)
    interruptions.push_back({event_number, folded->cfa, registers});
  if (interruptions.size() > most_nested) interruptions.erase(interruptions.begin());
}

void overlay(RegisterSubset& registers, const RegisterSubset& changed) {
  for (size_t i = 0; i < register_count; ++i)
    if (changed.present[i]) registers.values.set(changed.values.get(Register::rax + i));
  registers.present |= changed.present;
}

void ThreadState::take_depth(const Site& site, int32_t depth) {
  const Site* const call = innermost_call();
  const bool is_shallower = depth < calls.depth();
  // Only the depth tells that the call which opens a retpoline was none.
  const bool was_no_call = last_site && last_flow == Flow::call;
  // In 32-bit code a longjmp lands with setjmp's argument still on the stack, which may put rsp
  // below the return slot of a call that it has ended.
  const bool has_jumped = last_site ? last_flow == Flow::indirect_jump : has_jumped_out;
  const bool lands_in_caller = has_jumped && site.architecture == Architecture::x86_32 && call &&
                               call->function && call->function == site.function;
  if (calls.is_landing())
    calls.land_at(site.rip, registers.values.rsp());
  else if (is_shallower && (was_no_call || lands_in_caller))
    calls.unwind_to(calls.innermost_cfa());
  if (is_shallower && was_no_call) last_flow = Flow::jump;
  calls.set_depth(depth);
}

void ThreadState::enter_from(const Frame& caller) {
  calls.enter({registers.values.rsp() + word_size(process->architecture),
               &process->image->stand_in(caller), registers.values[Register::rbp]});
}

std::vector<Activation> ThreadState::calls_in(const Backtrace& frames) const {
  const size_t placed = std::ranges::find(frames, Address{}, &Frame::cfa) - frames.begin();
  std::vector<Activation> activations;
  for (size_t i = placed; i-- > 0;) {
    Activation& activation = activations.emplace_back(Activation{frames[i].cfa});
    if (i + 1 == frames.size()) continue;
    activation.call = &process->image->stand_in(frames[i + 1]);
    // It serves only to place variables that are based on rbp, whose functions keep a frame
    // pointer.
    activation.caller_rbp = frames[i + 1].cfa.value - 2 * word_size(process->architecture);
  }
  return activations;
}

void ThreadState::take_changed_calls_from(const State& state) {
  std::vector<Activation> activations = calls_in(state.backtrace);
  const bool any_stands = state.delta->calls_ended < calls.size();
  if (any_stands && !activations.empty()) activations.erase(activations.begin());
  calls.replace_innermost(state.delta->calls_ended, activations);
}

void ThreadState::take_calls_from(const State& state) {
  std::vector<Activation> activations = calls_in(state.backtrace);
  // The backtrace of a deep stack stops short of calls that were seen and still stand.
  if (state.reason != State::Reason::start && !activations.empty()) {
    const auto seen = calls.activations();
    const auto joint = std::ranges::find(seen, activations.front().cfa, &Activation::cfa);
    if (joint != seen.end()) {
      activations.front() = *joint;
      activations.insert(activations.begin(), seen.begin(), joint);
    }
  }
  calls.restart(std::move(activations), state.depth);
}

// Going backwards, few blocks write a register that no later one has.
void ThreadState::take_results(std::span<const PackedBlock> blocks) {
  RegisterSet taken;
  bool has_branch = false;
  for (const PackedBlock& block : std::views::reverse(blocks)) {
    const BlockShape& shape = *block.shape;
    if (!has_branch && shape.flow != Flow::next) [[unlikely]] {
      has_branch = true;
      note_branch(block);
    }
    if ((shape.written & ~taken).none()) [[likely]]
      continue;
    for (const auto* results : {&shape.word_results, &shape.wide_results})
      for (const auto [at, reg, size] : *results)
        if (!taken[index_of(reg)])
          registers.values.set({reg, size, datum_at(block.words + at, size)});
    taken |= shape.written;
  }
  registers.present |= taken;
}

void ThreadState::follow(const State& state) {
  if (state.reason == State::Reason::start && !state.delta) registers.present.reset();
  overlay(registers, state.registers);
  if (state.delta)
    take_changed_calls_from(state);
  else if (state.reason == State::Reason::start ||
           (!state.backtrace.empty() && state.backtrace[0].cfa.value))
    take_calls_from(state);
  else if (state.reason == State::Reason::signal_handler)
    enter_from(position);
  else
    calls.unwind_to(registers.values.rsp());
  calls.set_depth(state.depth);
  position =
      state.backtrace.empty() ? Frame{.rip = state.registers.values.rip} : state.backtrace[0];
  last_site = nullptr;
  unfinished_call.clear();
  wait = state.wait;
  started = true;
  ended = false;
}

void ThreadState::follow(const Folded& folded) {
  const Address old_rsp = registers.values.rsp();
  wait.reset();
  overlay(registers, folded.registers);
  has_jumped_out = folded.ending == Folded::Ending::jumped;
  if (has_jumped_out) calls.follow_load(old_rsp, registers.values.rsp(), {});
  const Frame inside{.loc = folded.call.name, .via = Via::call};
  if (folded.ending == Folded::Ending::callback)
    enter_from(inside);
  else
    calls.follow_jump(Flow::indirect_jump, registers.values.rsp(),
                      word_size(process->architecture));
  unfinished_call = folded.ending == Folded::Ending::cut ? folded.call.name : "";
  if (folded.ending != Folded::Ending::cut)
    position = {};
  else if (last_site || !position.rip.value)
    position = inside;
  last_site = nullptr;
}

void ThreadState::follow(const Signal& signal) {
  if (last_site) wait.reset();
  position = {.rip = signal.rip, .loc = signal.loc, .src = signal.src, .via = Via::call};
  last_site = nullptr;
}

}  // namespace ripwalk::analysis
