#include "replay/debuggee.h"

#include <algorithm>

#include "replay/program/thread_locals.h"

namespace ripwalk::replay {

Debuggee::Debuggee(trace::RipReader& store, const ReplayOptions& options,
                   std::function<void()> on_progress)
    : timeline_(store, options.process, std::move(on_progress)),
      program_(timeline_, options.folders),
      navigator_(timeline_, program_) {
  for (const Event& event : timeline_.outline().events()) {
    if (const auto* start = std::get_if<ThreadStart>(&event)) tids_[start->thread] = start->tid;
    if (const auto* exit = std::get_if<Exit>(&event); exit && exit->process == options.process)
      fatal_signal_ = exit->status.signal;
  }
  go_to({Stop::Reason::stepped, navigator_.start()});
}

void Debuggee::go_to(const Stop& stop) {
  chunk_ = timeline_.chunk(stop.cursor.time.chunk);
  stage_ = &program_.stage_at(stop.cursor.time);
  stop_ = stop;
}

void Debuggee::aim_at(Cursor cursor) {
  aim_ = cursor;
  delayed_.reset();
}

bool Debuggee::is_at_end() {
  const Time now = stop_.cursor.time;
  const bool has_step_ahead = timeline_
                                  .find_run({now, {now.chunk, UINT32_MAX}}, Direction::forward,
                                            std::nullopt, &Run::has_steps)
                                  .has_value();
  return !has_step_ahead && now >= navigator_.end().time;
}

Stop Debuggee::find_stop(const Motion& motion, const Traps& traps) {
  // GDB may resume thousands of times for one command, each time only for a moment.
  timeline_.note_progress();
  // GDB steps a thread over its breakpoint before it resumes the others.
  const bool steps_over = motion.alone && motion.stepping && aim_ && aim_->thread != motion.alone;
  Stop stop = aim_ && !steps_over ? Stop{Stop::Reason::moved, *std::exchange(aim_, std::nullopt)}
                                  : navigator_.move(stop_, motion, traps);
  stop.cursor = navigator_.reportable(stop.cursor, stop_.cursor.time, motion, traps);
  const Signal* const signal = navigator_.signal_at(stop.cursor);
  if (signal && traps.stop_at(*signal) &&
      (stop.reason == Stop::Reason::stepped || stop.reason == Stop::Reason::moved))
    stop.reason = Stop::Reason::signal;
  return stop;
}

// A stop names one watchpoint, so an access that meets several stops once for each.
bool Debuggee::takes_next_hit(const Motion& motion, const Traps& traps) {
  if (stop_.reason != Stop::Reason::watchpoint ||
      motion.alone.value_or(stop_.cursor.thread) != stop_.cursor.thread)
    return false;
  const auto next =
      std::find_if(stop_.hits.begin() + 1, stop_.hits.end(), [&](const WatchpointHit& hit) {
        return std::ranges::count(traps.watchpoints, hit.watchpoint) > 0;
      });
  if (next == stop_.hits.end()) return false;
  stop_.hits.erase(stop_.hits.begin(), next);
  return true;
}

const Stop& Debuggee::resume(const Motion& motion, const Traps& traps) {
  if (delayed_) return stop_ = *std::exchange(delayed_, std::nullopt);
  const bool has_turned = std::exchange(direction_, motion.direction) != motion.direction;
  if (!has_turned && !aim_ && takes_next_hit(motion, traps)) return stop_;
  const Stage& before = *stage_;
  try {
    go_to(find_stop(motion, traps));
  } catch (const Interrupt&) {
    stop_ = {Stop::Reason::interrupted,
             {stop_.cursor.time, motion.alone.value_or(stop_.cursor.thread)}};
    aim_.reset();
  }
  if (stage_ == &before) return stop_;
  // The debugger reads the new files and resumes, and after an exec it has forgotten what it was
  // at.
  const bool is_exec = stage_->execs != before.execs;
  if (stop_.reason != Stop::Reason::libraries) delayed_ = stop_;
  if (delayed_ && is_exec &&
      (stop_.reason == Stop::Reason::stepped || stop_.reason == Stop::Reason::watchpoint))
    delayed_->reason = Stop::Reason::moved;
  stop_.reason = is_exec ? Stop::Reason::exec : Stop::Reason::libraries;
  return stop_;
}

int Debuggee::tid_of(ThreadNumber thread) const {
  const auto found = tids_.find(thread);
  return found == tids_.end() ? 0 : found->second;
}

const ModuleFiles::Found& Debuggee::file_of(const Module& module) {
  if (is_vdso(module)) program_.files().copy_vdso(module, memory());
  return program_.files().find(module);
}

std::optional<Address> Debuggee::thread_local_block(ThreadNumber thread,
                                                    const MappedModule& mapped) {
  return replay::thread_local_block(*stage_, mapped, registers(thread), memory(), program_.files());
}

bool Debuggee::has_memory_image() {
  return std::ranges::any_of(timeline_.store().chunks(), [](const trace::ChunkHeader& header) {
    return header.sizes[trace::Section::image] > 0;
  });
}

}  // namespace ripwalk::replay
