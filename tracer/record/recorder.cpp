#include "tracer/record/recorder.h"

namespace ripwalk::tracer {
namespace {

std::vector<MemoryBlock> blocks_of(std::span<const Access> accesses) {
  std::vector<MemoryBlock> blocks;
  for (const Access& access : accesses)
    if (access.has_value)
      blocks.push_back({access.address, {access.bytes().begin(), access.bytes().end()}});
  return blocks;
}

}  // namespace

Flow Recorder::follow_32_bit_branch(Thread& thread, const Site& branch) {
  const size_t open_calls = thread.calls.size();
  const Flow flow = thread.calls.follow(branch, thread.registers);
  if (flow == Flow::ret)
    thread.scope.return_points.note(thread.registers, thread.calls);
  else if (flow == Flow::indirect_jump && thread.calls.size() < open_calls)
    thread.scope.return_points.land(thread.registers, thread.calls);
  return flow;
}

// A folded call is reported when it ends, after the writes of those who ran meanwhile.
void Recorder::switch_to(const Thread& thread) {
  last_thread_ = thread.number;
  for (Thread* other : thread.process->threads)
    if (other != &thread && other->scope.showing == Showing::folded) other->fold.forget_values();
}

void Recorder::commit_system_call(Thread& thread, KnownSite& site, Step& step) {
  const bool is_folded = thread.scope.showing == Showing::folded;
  commit(thread, site, step);
  if (!is_folded) return;
  thread.fold.add_system_call(*step.syscall());
  emitter_.emit(
      Syscall{thread.number, *step.syscall(), blocks_of(step.reads()), blocks_of(step.writes())});
}

}  // namespace ripwalk::tracer
