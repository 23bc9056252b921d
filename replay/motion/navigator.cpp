#include "replay/motion/navigator.h"

#include <fmt/format.h>

#include <algorithm>

#include "replay/motion/trap_search.h"

namespace ripwalk::replay {
namespace {

using enum Direction;
using Reason = Stop::Reason;

bool is_place(const Run& run, const Traps& traps) {
  const auto* const signal = run.event<Signal>();
  return signal ? traps.stop_at(*signal) : run.has_steps();
}

bool is_crash(const Run& run) { return run.event<Signal>() && run.event<Signal>()->fatal; }

// Is given a thread's runs in order, and finds where its single step or its range of steps ends.
class StepEnd {
 public:
  StepEnd(AddressRange range, const Traps& traps) : range_(range), traps_(traps) {}

  std::optional<uint32_t> find_in(const Run& run, IndexSpan items) {
    if (run.event<Signal>() && is_place(run, traps_)) return items.first;
    if (range_.empty()) return run.has_steps() ? std::optional(items.first) : std::nullopt;
    follow_handlers(run);
    if (!run.has_steps() || handlers_ > 0) return std::nullopt;
    const std::vector<Address> rips = run.rips();
    for (uint32_t index = items.first; index < items.end; ++index)
      if (!range_.contains(rips[index - run.items.first])) return index;
    return std::nullopt;
  }

 private:
  // As on a live program, stepping by lines passes over the handler of a signal such as a timer's.
  void follow_handlers(const Run& run) {
    const bool is_signalled = std::exchange(was_signalled_, run.event<Signal>() != nullptr);
    const auto* const state = run.event<State>();
    if (state && state->reason == State::Reason::signal_handler && is_signalled) ++handlers_;
    if (state && state->reason == State::Reason::signal_return && handlers_ > 0) --handlers_;
  }

  AddressRange range_;
  const Traps& traps_;
  bool was_signalled_ = false;
  size_t handlers_ = 0;
};

Time time_of_end_record(Timeline& timeline) {
  const auto chunk = timeline.chunk(timeline.chunk_count() - 1);
  const auto end = std::ranges::find_if(chunk->runs(), &Run::event<End>);
  return {chunk->number(), (end == chunk->runs().end() ? chunk->runs().back() : *end).items.first};
}

}  // namespace

Navigator::Navigator(Timeline& timeline, Program& program)
    : timeline_(timeline), program_(program) {
  const auto first = timeline.find_run(timeline.whole(), forward, std::nullopt, &Run::has_steps);
  if (first) {
    start_ = *first;
    return;
  }
  // A deadlocked process takes no step, but its threads can still be looked at.
  const auto state =
      timeline.find_run(timeline.whole(), backward, std::nullopt,
                        [](const Run& run) { return run.event<State>() != nullptr; });
  if (!state)
    throw Error(
        fmt::format("the trace holds no step of process {}; make one with 'ripwalk record PROGRAM'",
                    static_cast<uint32_t>(timeline.process())));
  // The memory image comes after the states.
  const Time last = time_of_end_record(timeline);
  const bool lives_on = std::ranges::count(program.threads_at(last), state->thread) > 0;
  end_ = start_ = {lives_on ? last : state->time.after(), state->thread};
}

Cursor Navigator::end() {
  if (end_) return *end_;
  const Cursor last =
      *timeline_.find_run(timeline_.whole(), backward, std::nullopt, &Run::has_steps);
  // The calls that other threads were waiting in are recorded after the crash.
  const size_t chunk = last.time.chunk;
  const bool crashed_earlier = chunk > 0 && timeline_.summary(chunk - 1).changes.has_crash;
  const auto crash = timeline_.find_run({{chunk - crashed_earlier, 0}, timeline_.whole().end},
                                        forward, std::nullopt, is_crash);
  end_ = {last.time.after(), last.thread};
  if (crash) {
    const Time time = std::max(crash->time, end_->time);
    if (std::ranges::count(program_.threads_at(time), crash->thread) > 0)
      end_ = {time, crash->thread};
  }
  // A trace may end with a jump whose target it doesn't tell.
  if (!program_.registers_at(*end_).has_rip) end_ = last;
  return *end_;
}

Cursor Navigator::before_step(uint64_t step) {
  const uint64_t count = timeline_.store().chunks().back().end_step();
  if (step == count) return end();
  if (step > count)
    throw Error(
        fmt::format("there is no step {}: the trace has {} steps, so give 0 to {}, or 'end'", step,
                    count, count));
  const Time time = timeline_.time_of(step);
  const Run& run = timeline_.chunk(time.chunk)->run_at(time.index);
  if (run.process != timeline_.process())
    throw Error(
        fmt::format("step {} is one of process {}, which 'ripwalk replay --process {}' shows", step,
                    static_cast<uint32_t>(run.process), static_cast<uint32_t>(run.process)));
  return {time, *run.thread};
}

const Signal* Navigator::signal_at(Cursor cursor) {
  const Run& run = timeline_.chunk(cursor.time.chunk)->run_at(cursor.time.index);
  return run.thread == cursor.thread ? run.event<Signal>() : nullptr;
}

// Going forwards, one at `time` counts.
std::optional<Cursor> Navigator::nearest_place(Time time, Direction direction,
                                               std::optional<ThreadNumber> thread,
                                               const Traps& traps) {
  const TimeSpan span =
      direction == forward ? TimeSpan{time, timeline_.whole().end} : TimeSpan{start_.time, time};
  return timeline_.find_run(span, direction, thread,
                            [&](const Run& run) { return is_place(run, traps); });
}

// Where the item's thread rests once it has done that item. Alone, it goes no further than to the
// next item of another thread, whose traps would otherwise be missed.
std::optional<Cursor> Navigator::after(Cursor item, const Motion& motion, const Traps& traps) {
  const Time last = timeline_.whole().end;
  StepEnd step_end(motion.range, traps);
  const std::optional<Cursor> found = timeline_.find(
      {item.time.after(), last}, forward, motion.alone ? std::nullopt : std::optional(item.thread),
      [&](const Run& run, IndexSpan items) {
        return run.thread == item.thread ? step_end.find_in(run, items) : items.first;
      });
  if (found && (found->thread == item.thread ||
                std::ranges::count(program_.threads_at(found->time), item.thread) > 0))
    return Cursor{found->time, item.thread};
  const auto final_step =
      timeline_.find_run({item.time, last}, backward, item.thread, &Run::has_steps);
  if (!final_step) return std::nullopt;
  return Cursor{final_step->time.after(), item.thread};
}

Stop Navigator::goal_ahead(Cursor now, const Motion& motion, const Traps& traps) {
  if (!motion.stepping) return {Reason::last_step, {timeline_.whole().end}};
  const auto first = timeline_.find_run({now.time, timeline_.whole().end}, forward, motion.stepping,
                                        [](const Run&) { return true; });
  if (const auto cursor = first ? after(*first, motion, traps) : std::nullopt)
    return {Reason::stepped, *cursor};
  // The thread does nothing more.
  if (motion.alone) return {Reason::last_step, {now.time, *motion.alone}};
  const Time from = signal_at(now) && now.thread == motion.stepping ? now.time.after() : now.time;
  const auto other = nearest_place(from, forward, std::nullopt, traps);
  return other ? Stop{Reason::moved, *other} : Stop{Reason::last_step, {timeline_.whole().end}};
}

Stop Navigator::goal_behind(Cursor now, const Motion& motion, const Traps& traps) {
  if (motion.stepping) {
    if (const auto cursor = nearest_place(now.time, backward, motion.stepping, traps))
      return {Reason::stepped, *cursor};
    if (motion.alone) return {Reason::first_step, {now.time, *motion.alone}};
    if (const auto other = nearest_place(now.time, backward, std::nullopt, traps))
      return {Reason::moved, *other};
  }
  if (!motion.alone) return {Reason::first_step, start_};
  const auto first = nearest_place(start_.time, forward, motion.alone, traps);
  return {Reason::first_step,
          first && first->time < now.time ? *first : Cursor{now.time, *motion.alone}};
}

// A watchpoint stops after the access, as a CPU's does.
Stop Navigator::rest_after(Stop trap, const Traps& traps) {
  std::optional<Cursor> cursor = trap.cursor;
  if (trap.reason == Reason::watchpoint)
    cursor = after(trap.cursor, {.alone = trap.cursor.thread}, traps);
  else if (trap.cursor.thread == ThreadNumber{})
    cursor = nearest_place(trap.cursor.time, forward, std::nullopt, traps);
  if (!cursor && trap.reason == Reason::libraries) trap.reason = Reason::last_step;
  trap.cursor = cursor ? *cursor : end();
  return trap;
}

// Going backwards it stops before the access, at the step that made or began it.
Stop Navigator::rest_before(Stop trap, const Traps& traps) {
  const Time time = trap.cursor.time;
  if (trap.reason == Reason::watchpoint) {
    trap.cursor = nearest_place(time.after(), backward, trap.cursor.thread, traps).value_or(start_);
  } else if (trap.cursor.thread == ThreadNumber{}) {
    trap.cursor = nearest_place(time, backward, std::nullopt, traps).value_or(start_);
    // The search goes on from here, and must meet a breakpoint on that step.
    if (trap.reason == Reason::libraries) trap.cursor.time = trap.cursor.time.after();
  }
  return trap;
}

Stop Navigator::move(const Stop& from, const Motion& motion, const Traps& traps) {
  const Cursor now = from.cursor;
  TrapSearch search(timeline_, program_, motion, traps);
  Stop stop;
  if (motion.direction == backward) {
    stop = goal_behind(now, motion, traps);
    if (const auto trap = search.find({stop.cursor.time, now.time}))
      stop = rest_before(*trap, traps);
  } else {
    stop = goal_ahead(now, motion, traps);
    const bool is_signal_reported =
        signal_at(now) && (from.reason == Reason::signal || from.reason == Reason::last_step);
    if (const auto trap =
            search.find({is_signal_reported ? now.time.after() : now.time, stop.cursor.time}))
      stop = rest_after(*trap, traps);
    else if (stop.cursor.thread == ThreadNumber{})
      stop.cursor = end();
  }
  return stop;
}

Cursor Navigator::reportable(Cursor cursor, Time from, const Motion& motion, const Traps& traps) {
  if (motion.alone && cursor.thread != *motion.alone) {
    const bool exists = std::ranges::count(program_.threads_at(cursor.time), *motion.alone) > 0;
    cursor = {exists ? cursor.time : from, *motion.alone};
  }
  if (program_.registers_at(cursor).has_rip) return cursor;
  const auto later = nearest_place(cursor.time, forward, cursor.thread, traps);
  return later ? *later
               : nearest_place(cursor.time, backward, cursor.thread, traps).value_or(cursor);
}

}  // namespace ripwalk::replay
