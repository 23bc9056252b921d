// What a trace has shown of a thread: its registers and the calls that it is inside.
#pragma once

#include <algorithm>
#include <optional>

#include "analysis/machine/heap_change.h"
#include "analysis/machine/process_state.h"
#include "model/block_shape.h"
#include "model/call_stack.h"

namespace ripwalk::analysis {

void overlay(RegisterSubset& registers, const RegisterSubset& changed);

// A signal handler, or a folded call that makes callbacks, at whose end most registers get back the
// values that they had at its start.
struct Interruption {
  uint64_t event = 0;    // the number of its start
  Address resumes_with;  // the value of rsp
  RegisterSubset registers;
};

struct ThreadState {
  ThreadNumber number{};
  std::string name;
  ProcessState* process = nullptr;
  RegisterSubset registers;  // `present` are the known ones; rip is not kept here
  // Calls that weren't seen have a stand-in for their site (Image::stand_in), or none. Folded code
  // is one frame however many calls it nests, so a step's `depth` may be more than the frames tell.
  CallStack calls;
  CallEntries entries;
  std::optional<OpenAllocation> allocation;
  // The last step's site, if no other event has moved the thread since.
  const Site* last_site = nullptr;
  Flow last_flow = Flow::next;        // what it did, as CallStack::follow() tells
  bool last_taken = false;            // of the last branch
  uint64_t last_loaded = 0;           // what it read from memory, or 0
  const Site* returned_to = nullptr;  // the call that the last `ret` ended
  // Where the last State, Folded or Signal left the thread. Its rip is 0 if that is unknown.
  Frame position;
  // The folded function that it was in when it or the trace ended, however deep inside.
  std::string unfinished_call;
  std::optional<Wait> wait;     // as of its last State; see waiting_for()
  bool has_jumped_out = false;  // the last Folded did, as longjmp does
  bool started = false;         // it has had a State
  bool ended = false;
  std::vector<Interruption> interruptions;  // oldest first

  std::optional<uint64_t> value_of(Register reg) const {
    return registers.present[index_of(reg)] ? std::optional(registers.values[reg]) : std::nullopt;
  }

  // Null unless it was found asleep, and has done nothing since.
  const Wait* waiting_for() const { return wait && !last_site && !ended ? &*wait : nullptr; }

  // Where the thread goes next, as far as its past tells. The rip is 0 if that is unknown.
  Frame next_frame() const;
  // The callers under `innermost`, which is the frame that runs: frame_at() of the next step's
  // site.
  Backtrace backtrace(Frame innermost, size_t most_frames = ~size_t{0}) const;

  // False for a `ret` that will end no call, as in a retpoline or at the start of a coroutine.
  bool returns_by(const Step& ret) const {
    const auto rsp = std::ranges::find(ret.registers(), Register::rsp, &RegisterValue::reg);
    return rsp == ret.registers().end() || calls.returns_at({rsp->value.word});
  }
  // Whether the step that runs next is the first of a call, or follows a jump from another
  // function.
  bool enters_function_at(const Site& next) const {
    const bool is_at_start = next.function && next.rip == next.function->range.start;
    return (last_site && last_flow == Flow::call) ||
           (is_at_start && (!last_site || last_site->function != next.function));
  }
  // The one that a State or a Folded ends, or null.
  const Interruption* interruption_ended_by(const Event& event) const;
  void follow_interruptions(const Event& event, uint64_t event_number);
  // The part of the stack that code whose frames lie below `cfa` may have changed.
  AddressRange stack_below(Address cfa) const;
  // Where the kernel may have built the signal frame for a State of this thread that is to come.
  AddressRange signal_frame(const State& handler) const;

  // Brings the calls into line with the step that runs next; follow() does so too.
  void arrive_at(const Step& step) { arrive_at(*step.site, step.depth); }
  void arrive_at(const Site& site, int32_t depth) {
    if (depth != calls.depth() || calls.is_landing()) [[unlikely]]
      take_depth(site, depth);
  }
  [[gnu::always_inline]] void follow(const Step& step) {
    follow_calls(step, [&](const RegisterValue& value) {
      registers.values.set(value);
      if (!registers.present[index_of(value.reg)]) [[unlikely]]
        registers.present[index_of(value.reg)] = true;
    });
    if (step.site->flow != Flow::next) {
      last_taken = step.taken;
      last_loaded =
          step.read_count > 0 && step.first_access->has_value && step.first_access->size <= 8
              ? step.first_access->value.word
              : 0;
    }
  }
  [[gnu::always_inline]] void follow(const PackedBlock& block) {
    const BlockShape& shape = *block.shape;
    follow_calls(block, [&] { shape.update(registers.values, block.words); });
    registers.present |= shape.written;
    if (shape.flow != Flow::next) note_branch(block);
  }
  // In place of follow(), for a reader that needs no register but rsp.
  [[gnu::always_inline]] void follow_calls(const Step& step) {
    follow_calls(step, [&](const RegisterValue& value) {
      if (is_general(value.reg)) registers.values[value.reg] = value.value.word;
    });
  }
  [[gnu::always_inline]] void follow_calls(const PackedBlock& block) {
    follow_calls(block, [&] {
      if (block.shape->rsp_at) registers.values[Register::rsp] = block.words[*block.shape->rsp_at];
      if (block.shape->rbp_at) registers.values[Register::rbp] = block.words[*block.shape->rbp_at];
    });
  }
  // Does the rest of follow() for blocks that follow_calls() has had.
  void take_results(std::span<const PackedBlock> blocks);
  void follow(const State& state);
  void follow(const Folded& folded);
  void follow(const Signal& signal);

 private:
  void note_branch(const PackedBlock& block) {
    last_taken = block.taken;
    last_loaded = block.shape->last_read_at ? block.words[*block.shape->last_read_at] : 0;
  }
  [[gnu::always_inline]] void follow_calls(const Step& step, const auto& take_register) {
    arrive_at(step);
    const Address old_rsp = registers.values.rsp();
    for (const RegisterValue& value : step.registers()) take_register(value);
    leave(*step.site, old_rsp);
  }
  [[gnu::always_inline]] void follow_calls(const PackedBlock& block, const auto& take_registers) {
    arrive_at(*block.shape->first, block.depth);
    const Address old_rsp = registers.values.rsp();
    take_registers();
    const BlockShape& shape = *block.shape;
    if (shape.flow >= Flow::indirect_jump || shape.loads_rsp) return leave(*shape.last, old_rsp);
    last_flow = shape.flow;
    last_site = shape.last;
  }
  // The registers are those after the instruction.
  [[gnu::always_inline]] void leave(const Site& site, Address old_rsp) {
    if (site.flow == Flow::ret) returned_to = innermost_call();
    if (site.loads_rsp) [[unlikely]]
      calls.follow_load(old_rsp, registers.values.rsp(), {registers.values[Register::rbp]});
    last_flow = calls.follow(site, registers.values);
    last_site = &site;
  }
  const Site* innermost_call() const {
    return calls.size() > 0 ? calls.activations().back().call : nullptr;
  }
  void take_changed_calls_from(const State& state);
  void take_depth(const Site& site, int32_t depth);
  void enter_from(const Frame& caller);
  std::vector<Activation> calls_in(const Backtrace& frames) const;
  void take_calls_from(const State& state);
  Address destination_of(const Site& branch) const;
};

}  // namespace ripwalk::analysis
