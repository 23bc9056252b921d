#include "analysis/moment/replay.h"

#include <fmt/format.h>

#include "analysis/chunks/shortcut.h"
#include "model/error.h"
#include "model/step_batch.h"

namespace ripwalk::analysis {
namespace {

Position position_of(Machine& machine, std::optional<ThreadNumber> number, uint64_t step) {
  const auto& threads = machine.threads();
  if (!number || threads.empty())
    throw Error(
        "the trace holds no instruction and no thread's state; make one with 'ripwalk record "
        "PROGRAM'");
  if (!threads.contains(*number))
    throw Error(fmt::format("there is no thread {} at step {}; the threads so far are {} to {}",
                            static_cast<uint32_t>(*number), step,
                            static_cast<uint32_t>(threads.begin()->first),
                            static_cast<uint32_t>(threads.rbegin()->first)));
  ThreadState& thread = machine.thread(*number);
  const Frame frame = thread.next_frame();
  return {.step = step,
          .thread = &thread,
          .frame = frame,
          .stand_in = {.architecture = thread.process->architecture,
                       .rip = frame.rip,
                       .function = thread.process->function_at(frame.rip),
                       .loc = frame.loc,
                       .src = frame.src}};
}

Position position_before(Machine& machine, const Moment& moment, ThreadNumber stepping,
                         const Step& step) {
  Position position = position_of(machine, moment.thread.value_or(stepping), *moment.step);
  if (position.thread->number == stepping) {
    position.next = step.site;
    position.frame = frame_at(*step.site);
    position.thread->arrive_at(step);
  }
  return position;
}

// Nothing if the trace ends first.
std::optional<Position> replay_until(Shortcut& way, Machine& machine, const Moment& moment,
                                     ReplayObserver* observer) {
  way.allow_packed(!observer);
  StepBatch unpacked;
  while (const Event* event = way.next()) {
    if (observer) observer->on_event(*event);
    Steps steps;
    if (const auto* plain = std::get_if<Steps>(event)) {
      steps = *plain;
    } else if (const auto* packed = std::get_if<PackedSteps>(event);
               packed && moment.step.value_or(UINT64_MAX) < packed->first + packed->count) {
      for (const PackedBlock& block : packed->blocks) unpack(block, unpacked);
      steps = {packed->thread, packed->first, unpacked.steps()};
    } else {
      machine.apply(*event);
      continue;
    }

    ThreadState& thread = machine.stepping_thread(steps.thread);
    for (uint64_t number = steps.first; const Step& step : steps.steps) {
      if (number == moment.step) return position_before(machine, moment, steps.thread, step);
      if (observer) observer->on_step(thread, step, number);
      machine.advance(thread, step);
      ++number;
    }
  }
  return std::nullopt;
}

}  // namespace

Position replay(Shortcut& way, Machine& machine, const Moment& moment, ReplayObserver* observer) {
  if (std::optional<Position> reached = replay_until(way, machine, moment, observer))
    return *reached;
  const auto& [count, events, last, crash, crashed_later] = machine.progress();
  if (moment.step > count)
    throw Error(
        fmt::format("there is no step {}: the trace has {} steps, so give 0 to {}, or 'end'",
                    *moment.step, count, count));
  Position position = position_of(machine,
                                  moment.thread ? moment.thread
                                  : crash       ? crash->thread
                                                : last,
                                  count);
  position.at_end = true;
  position.crashed_later = crashed_later;
  if (crash && crash->thread == position.thread->number) {
    position.stand_in.bytes = crash->bytes;
    position.crash = crash;
  }
  return position;
}

}  // namespace ripwalk::analysis
