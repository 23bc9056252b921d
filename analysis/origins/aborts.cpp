#include "analysis/origins/aborts.h"

#include <csignal>

#include "analysis/chunks/shortcut.h"
#include "analysis/origins/heap_fault.h"
#include "analysis/origins/suspect.h"
#include "model/error.h"

namespace ripwalk::analysis {
namespace {

// The heap memory that a thread reads from some step on.
class HeapReads : public ReplayObserver {
 public:
  HeapReads(ThreadNumber thread, uint64_t first) : thread_(thread), first_(first) {}

  void on_step(const ThreadState& thread, const Step& step, uint64_t number) override {
    if (number < first_ || thread.number != thread_) return;
    for (const Access& read : step.reads())
      if (!read.on_stack && thread.process->may_be_heap(read.address)) ranges.add(read.range());
  }

  RangeSet ranges;

 private:
  ThreadNumber thread_;
  uint64_t first_;
};

std::optional<AbortCause> bad_argument(AskedTrace& trace, const Snapshot& crash) {
  const OpenAllocation& open = *crash.thread().allocation;
  const Address given = open.call.old_block;
  const std::optional<HeapBlock> block = crash.block_near(given);
  const bool is_start = block && block->range.start == given;
  const bool is_inside = block && block->range.contains(given);
  if (!given.value || (is_start && !block->freed) ||
      (!is_inside && crash.thread().process->may_be_heap(given)))
    return std::nullopt;

  const CallStep call = open.path[0];
  AbortCause cause{crash.moment(),
                   {.memory = range_at(given, 1)},
                   Fault{.kind = is_start ? Fault::Kind::double_free : Fault::Kind::bad_free,
                         .culprit = call,
                         .thread = crash.thread().number,
                         .reach = {range_at(given, 1)},
                         .block = is_inside ? block : std::nullopt}};
  for (const uint64_t step : {call.step, open.step}) {
    const Snapshot then(trace, {step, crash.thread().number});
    if (then.position.at_end || then.thread().value_of(Register::rdi) != given.value) continue;
    cause.moment = then.moment();
    cause.place = register_place(Register::rdi, 0xff);
    break;
  }
  return cause;
}

// An allocator reads only its own records, so one of those was written by a step that had no right
// to. Where its reads are folded away, the records beside the block are the likely ones.
AbortCause stray_write(AskedTrace& trace, const Snapshot& crash) {
  constexpr uint64_t header = 16, padding_and_header = 32;
  const OpenAllocation& open = *crash.thread().allocation;
  HeapReads reads(crash.thread().number, open.step);
  Machine machine(Follow::no_memory);
  Shortcut way(trace.store(), machine, crash.moment(), {trace.store().chunk_of(open.step)});
  replay(way, machine, crash.moment(), &reads);
  if (const std::optional<HeapBlock> block = crash.block_near(open.call.old_block)) {
    reads.ranges.add({block->range.start - header, block->range.start});
    reads.ranges.add(range_at(block->range.end, padding_and_header));
  }

  std::vector<Place> places;
  for (const AddressRange range : reads.ranges.all()) places.push_back({.memory = range});
  const bool is_folded = open.step == crash.position.step;
  const Moment before{open.path[0].step ? open.path[0].step : open.step, crash.thread().number};
  size_t chunks_left = SIZE_MAX;
  Chain writers = search(trace, before, places, {.links = 1000, .only_makers = true}, chunks_left);
  annotate(trace, before, writers);
  for (const Link& link : writers.links)
    for (const Reach& reach : link.reaches)
      if (reach.is_write && fault_by_address(link, reach, trace.heap()))
        return {before, link.made.place};
  throw Error(std::string("the allocator found its records damaged, but the trace shows no stray "
                          "write to them") +
              (is_folded ? "; make one with 'ripwalk record PROGRAM'" : ""));
}

}  // namespace

std::optional<AbortCause> cause_of_abort(AskedTrace& trace, const Snapshot& crash) {
  const ThreadState& thread = crash.thread();
  if (crash.position.crash->number != SIGABRT) return std::nullopt;
  if (thread.allocation) {
    std::optional<AbortCause> cause = bad_argument(trace, crash);
    return cause ? std::move(cause) : stray_write(trace, crash);
  }

  // The flags are still those of the comparison with the canary.
  for (size_t i = thread.calls.size(); i-- > 0;)
    if (const CallEntry* const entry = thread.entries.of(thread.calls, i);
        entry && entry->call.site && checks_canary(entry->call.site->target))
      return AbortCause{
          {entry->call.step, thread.number}, *parse_register("zf"), std::nullopt, true};
  return std::nullopt;
}

}  // namespace ripwalk::analysis
