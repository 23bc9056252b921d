// Takes each instruction that an engine has run, and shows, folds or drops it as the scope says.
#pragma once

#include "model/step_batch.h"
#include "tracer/record/emitter.h"
#include "tracer/record/namer.h"
#include "tracer/scope/scope_keeper.h"
#include "tracer/thread.h"

namespace ripwalk::tracer {

// For each instruction, in order, an engine:
//   1. calls begin() while thread.registers are still those before it;
//   2. adds a Step to the batch that it got, with its registers, accesses (address, size, values
//      and has_ flags), `taken` and detail, and brings thread.registers, rip too, up to date;
//   3. calls commit().
// The process itself may be far ahead by then, but for what ThreadScope says. An engine may go on
// recording after the scope or the trace has ended.
class Recorder {
 public:
  Recorder(Emitter& emitter, Namer& namer, ScopeKeeper& scope)
      : emitter_(emitter), namer_(namer), scope_(scope) {}

  StepBatch& begin(Thread& thread, KnownSite& site) {
    announce(thread, site);
    rsp_before_ = thread.registers.rsp();
    return batch_for(thread);
  }
  void commit(Thread& thread, KnownSite& site, Step& step) {
    take(thread, site, step, step.read_count, step.write_count);
    finish(thread, site, 1);
    follow_load(thread, site);
  }
  // The last part of commit().
  void follow_load(Thread& thread, const Site& site) const {
    if (site.loads_rsp)
      thread.calls.follow_load(rsp_before_, thread.registers.rsp(),
                               {thread.registers[Register::rbp]});
  }
  // In place of commit(), for a step whose detail has a system call.
  void commit_system_call(Thread& thread, KnownSite& site, Step& step);

  // The same in parts, for a run of instructions of which only the last may branch: announce() the
  // first, and if the rest is_uneventful(), take() each and finish() them together.
  void announce(Thread& thread, KnownSite& site) {
    if (site.traits & thread.scope.alert) [[unlikely]]
      scope_.cross(thread, site);
  }
  static Traits eventful_traits(const Thread& thread) {
    return thread.scope.alert | trait::loads_rsp;
  }
  bool is_uneventful(const Thread& thread, Traits later_traits, uint64_t count) const {
    return !(later_traits & eventful_traits(thread)) &&
           (thread.scope.showing != Showing::steps || count <= emitter_.steps_left());
  }
  StepBatch& batch_for(const Thread& thread) {
    if (thread.scope.showing == Showing::steps) return emitter_.batch_of(thread.number);
    if (unshown_.full()) unshown_.clear();
    return unshown_;
  }

  // The step's counts come separately, so that constants can unroll the loops.
  [[gnu::always_inline]] void take(Thread& thread, KnownSite& site, Step& step, uint32_t reads,
                                   uint32_t writes) {
    for (uint32_t i = 0; i < writes; ++i) thread.rseq.see(step.first_access[reads + i]);
    if (thread.scope.showing == Showing::folded) thread.fold.add(step);
    if (thread.scope.showing != Showing::steps) return;
    step.depth = thread.calls.depth();
    thread.scope.set_registers |= site.general_writes;
    for (uint32_t i = 0; i < reads + writes; ++i)
      namer_.label(step.first_access[i], step, site, thread);
  }
  // In place of batch_for() and take(), while steps are shown, if the sink takes_packed(). Blocks
  // that leave the call stack alone can then share one finish() with the block after them.
  bool takes_packed() const { return emitter_.takes_packed(); }
  PackedBatch& packed_batch_for(const Thread& thread) {
    return emitter_.packed_batch_of(thread.number);
  }
  uint64_t steps_left() const { return emitter_.steps_left(); }
  BlockShapes& block_shapes() { return emitter_.block_shapes(); }
  Namer& namer() { return namer_; }
  void send_packed() { emitter_.send_packed(); }

  // Unless it needs_steps(), it is enough to take each write.
  static bool needs_steps(const Thread& thread) {
    return thread.scope.showing == Showing::steps || thread.fold.is_watching();
  }
  static void take_write(Thread& thread, Address address, uint32_t size, const uint8_t* bytes,
                         uint64_t first_word) {
    thread.rseq.see(address, first_word);
    if (thread.scope.showing == Showing::folded) thread.fold.add_write(address, size, bytes);
  }

  [[gnu::always_inline]] void finish(Thread& thread, const KnownSite& last, uint64_t count) {
    ThreadScope& scope = thread.scope;
    scope.last_site = &last;
    if (thread.number != last_thread_) [[unlikely]]
      switch_to(thread);
    if (scope.showing == Showing::folded) thread.fold.count(count);
    if (scope.showing == Showing::steps && emitter_.count_steps(count)) [[unlikely]]
      scope_.stop_showing_all();
    scope.last_flow = last.opens_retpoline ? Flow::jump : last.flow;
    if (scope.last_flow >= Flow::indirect_jump) {
      scope.last_flow = last.architecture == Architecture::x86_64
                            ? thread.calls.follow(last, thread.registers)
                            : follow_32_bit_branch(thread, last);
      if (thread.calls.is_landing()) [[unlikely]]
        thread.calls.land_at(thread.registers.rip, thread.registers.rsp());
      if (scope.last_flow == Flow::ret) scope.set_registers = 0;
      if (thread.calls.level() < scope.floor) [[unlikely]]
        scope_.pass_floor(thread);
    }
  }

 private:
  static Flow follow_32_bit_branch(Thread& thread, const Site& branch);
  void switch_to(const Thread& thread);

  Emitter& emitter_;
  Namer& namer_;
  ScopeKeeper& scope_;
  StepBatch unshown_;
  Address rsp_before_;
  ThreadNumber last_thread_{};
};

}  // namespace ripwalk::tracer
