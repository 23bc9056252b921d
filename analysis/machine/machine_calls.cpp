// The part of Machine that notes how calls begin, and what those of allocators do.
#include <algorithm>

#include "analysis/machine/machine.h"
#include "analysis/machine/number_in.h"

namespace ripwalk::analysis {

// Gives the entry of a call that has just begun.
[[gnu::always_inline]] inline CallEntry* Machine::note_branch(ThreadState& thread, const Site& site,
                                                              bool taken) const {
  const CallStack& calls = thread.calls;
  if (thread.last_flow == Flow::ret || calls.size() == 0) return nullptr;
  if (thread.last_flow == Flow::call)
    return &thread.entries.begin(calls, calls.size() - 1, progress_.steps - 1);

  CallEntry* const entry = thread.entries.of(calls, calls.size() - 1);
  if (entry && (taken || site.flow != Flow::conditional) &&
      thread.registers.values.rsp() + word_size(site.architecture) == entry->cfa) {
    entry->is_passed_on = true;
    // A jump through a table of cases looks the same, but any tail call comes after it.
    if (site.function && !site.function->is_system && !site.src.empty())
      entry->tail_call = {&site, progress_.steps - 1};
  }
  return nullptr;
}

void Machine::follow_branch(ThreadState& thread, const Site& site, bool taken) {
  if (CallEntry* const entry = note_branch(thread, site, taken)) entry->take(thread.registers);
  if (has_left_allocator(thread)) leave_allocator(thread, thread.last_flow == Flow::ret);
}

// For a thread that has come to a function's first instruction by no step.
void Machine::note_entry(ThreadState& thread) const {
  if (thread.calls.size() == 0) return;
  thread.entries.begin(thread.calls, thread.calls.size() - 1, progress_.steps)
      .take(thread.registers);
}

void Machine::enter_allocator(ThreadState& thread, const Site& site) const {
  if (thread.allocation) return;
  thread.allocation = {AllocatorCall::begin(site.function->allocator, site.architecture,
                                            thread.registers.values, thread.process->memory),
                       thread.calls.size(), progress_.steps, call_path_of(thread)};
}

void Machine::see_allocator_writes(ThreadState& thread, const Step& step) {
  for (const Access& write : step.writes())
    if (write.has_value) thread.allocation->call.see_write(write.address, number_in(write.bytes()));
}

void Machine::see_allocator_writes(ThreadState& thread, const PackedBlock& block) {
  AllocatorCall& call = thread.allocation->call;
  if (call.kind != Allocator::posix_memalign) return;
  for (const PackedAccess* access = block.accesses; const auto value : block.shape->accesses) {
    if (value.is_write) call.see_write(access->address, block.words[value.at]);
    ++access;
  }
}

void Machine::leave_allocator(ThreadState& thread, bool has_returned) {
  const OpenAllocation& open = *thread.allocation;
  const AllocatorEffect effect = open.call.effect(thread.registers.values);
  if (has_returned && (effect.freed.value || effect.allocated.start.value))
    tell({.process = thread.process->number,
          .thread = thread.number,
          .step = progress_.steps,
          .effect = effect,
          .path = open.path});
  thread.allocation.reset();
}

// The thread is still as the stretch found it.
void Machine::follow_heap(ThreadState& thread, const Folded& folded) {
  if (thread.allocation) return;
  if (folded.unfinished_allocator) {
    const Address given = *folded.unfinished_allocator;
    thread.allocation = {{given.value ? Allocator::free : Allocator::malloc, folded.cfa, given},
                         thread.calls.size(),
                         progress_.steps,
                         call_path_of(thread)};
  }
  if (!heap_listener_ || (folded.freed.empty() && folded.allocated.empty())) return;

  HeapChange change{.process = thread.process->number,
                    .thread = thread.number,
                    .step = progress_.steps,
                    .path = call_path_of(thread)};
  for (const Address block : folded.freed) {
    change.effect = {.freed = block};
    tell(change);
  }
  for (const AddressRange block : folded.allocated) {
    change.effect = {.allocated = block};
    tell(change);
  }
}

// This is most of what a checkpoint costs, so the registers are brought up to date only where they
// are needed: at allocators, at the calls that are still open, and at the end.
void Machine::on(const PackedSteps& steps) {
  ThreadState& stepping = stepping_thread(steps.thread);
  ProcessState& process = *stepping.process;
  process.stepped = true;

  struct NewCall {
    size_t index;
    const PackedBlock* after;
  };
  static thread_local std::vector<NewCall> new_calls;  // outermost first
  const PackedBlock* taken_to = steps.blocks.data();
  const auto take_results_to = [&](const PackedBlock* end) {
    stepping.take_results({std::exchange(taken_to, end), end});
  };
  const auto catch_up = [&](const PackedBlock* end) {
    for (const auto [index, after] : new_calls) {
      CallEntry* const entry = stepping.entries.of(stepping.calls, index);
      if (!entry || entry->call.site != after[-1].shape->last) continue;
      take_results_to(after);
      entry->take(stepping.registers);
      entry->registers[index_of(Register::rbp)] = stepping.calls.activations()[index].caller_rbp;
    }
    new_calls.clear();
    take_results_to(end);
  };

  // Most accesses are far from any stack, and passing over those spares a look at their shapes.
  const auto may_matter = [&](const PackedAccess& access) {
    return follows(access.label.on_stack()) ||
           process.memory.may_know({access.address, access.address + max_vector_size});
  };
  const PackedAccess* const end = std::to_address(steps.accesses.end());
  const PackedAccess* next =
      follow_ == Follow::no_memory ? end : std::find_if(steps.accesses.data(), end, may_matter);

  for (const PackedBlock& block : steps.blocks) {
    const BlockShape& shape = *block.shape;
    if (shape.enters_allocator && !stepping.allocation) [[unlikely]] {
      catch_up(&block);
      enter_allocator(stepping, *shape.first);
    }
    if (const PackedAccess* const after = block.accesses + shape.access_count; next < after) {
      follow_accesses(process, block);
      next = std::find_if(after, end, may_matter);
    }
    stepping.follow_calls(block);
    progress_.steps += shape.step_count;
    if (stepping.allocation) [[unlikely]]
      see_allocator_writes(stepping, block);
    if (!shape.may_leave_function) continue;

    if (note_branch(stepping, *shape.last, block.taken)) {
      const size_t index = stepping.calls.size() - 1;
      while (!new_calls.empty() && new_calls.back().index >= index) new_calls.pop_back();
      new_calls.push_back({index, &block + 1});
    } else if (has_left_allocator(stepping)) [[unlikely]] {
      catch_up(&block + 1);
      leave_allocator(stepping, stepping.last_flow == Flow::ret);
    }
  }
  catch_up(std::to_address(steps.blocks.end()));
}

}  // namespace ripwalk::analysis
