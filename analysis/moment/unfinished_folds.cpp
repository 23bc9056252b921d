#include "analysis/moment/unfinished_folds.h"

#include <set>

#include "analysis/chunks/shortcut.h"
#include "model/event_kinds.h"

namespace ripwalk::analysis {
namespace {

bool may_be_in_fold(const ThreadState& thread) {
  return !thread.ended && (!thread.last_site || thread.last_site->flow != Flow::next);
}

}  // namespace

RangeSet forget_unfinished_folds(Shortcut& way, Machine& machine, const Position& position) {
  RangeSet forgotten;
  if (!folds_calls(machine.header().scope)) return forgotten;
  std::set<ThreadNumber> awaited;
  for (const auto& [number, thread] : machine.threads())
    if (thread.process == position.thread->process && may_be_in_fold(thread))
      awaited.insert(number);
  if (position.next) awaited.erase(position.thread->number);
  KnownMemory& memory = position.thread->process->memory;
  memory.note_forgotten_in(&forgotten);
  while (!position.at_end && !awaited.empty()) {
    const Event* const event = way.next();
    if (!event) break;
    const std::optional<ThreadNumber> thread = acting_thread(*event);
    if (!thread || !awaited.contains(*thread)) continue;
    if (const auto* syscall = std::get_if<Syscall>(event))
      for (const MemoryBlock& block : syscall->writes) memory.forget(block.range());
    if (const auto* folded = std::get_if<Folded>(event)) machine.forget_writes_of(*folded);
    if (!continues_fold(*event)) awaited.erase(*thread);
  }
  memory.note_forgotten_in(nullptr);
  return forgotten;
}

}  // namespace ripwalk::analysis
