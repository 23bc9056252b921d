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
    if (site.traits & thread.scope.alert) [[unlikely]]
      scope_.cross(thread, site);
    if (thread.scope.showing == Showing::steps) return emitter_.batch_of(thread.number);
    if (unshown_.full()) unshown_.clear();
    return unshown_;
  }

  void commit(Thread& thread, KnownSite& site, Step& step) {
    ThreadScope& scope = thread.scope;
    for (const Access& write : step.writes()) thread.rseq.see(write);
    scope.last_site = &site;
    const bool is_shown = scope.showing == Showing::steps;
    if (is_shown) {
      step.depth = thread.calls.depth();
      scope.set_registers |= site.general_writes;
      for (uint32_t i = 0; i < step.read_count + step.write_count; ++i)
        namer_.label(step.first_access[i], site, thread);
    } else if (scope.showing == Showing::folded) {
      thread.fold.add(step);
    }
    if (is_shown && emitter_.count_step()) [[unlikely]]
      scope_.stop_showing_all();
    if (site.flow >= Flow::indirect_jump) {
      thread.calls.follow(site, thread.registers);
      if (site.flow == Flow::ret) scope.set_registers = 0;
      if (thread.calls.depth() < scope.floor) [[unlikely]]
        scope_.pass_floor(thread, site);
    }
  }

  // In place of commit(), for a step whose detail has a system call.
  void commit_system_call(Thread& thread, KnownSite& site, Step& step);

 private:
  Emitter& emitter_;
  Namer& namer_;
  ScopeKeeper& scope_;
  StepBatch unshown_;
};

}  // namespace ripwalk::tracer
