// Works out where a motion ends. It rests at a *place*: before a step, or at a signal that the
// debugger stops for. The other events are passed in the same move as the step before them.
#pragma once

#include <optional>

#include "replay/motion/motion.h"
#include "replay/program/program.h"

namespace ripwalk::replay {

class Navigator {
 public:
  // Throws an Error if the trace has nothing of the process.
  Navigator(Timeline& timeline, Program& program);

  Cursor start() const { return start_; }
  // After the last step, or at the crash that follows it.
  Cursor end();
  // Throws an Error that says what would be valid. The number of all steps stands for the end.
  Cursor before_step(uint64_t step);

  Stop move(const Stop& from, const Motion& motion, const Traps& traps);
  // The nearest cursor that GDB can take for the end of the motion. It must be of the thread that
  // ran alone, and have a rip.
  Cursor reportable(Cursor cursor, Time from, const Motion& motion, const Traps& traps);
  // The signal that the cursor's thread is about to get, or null. It lives as long as its chunk.
  const Signal* signal_at(Cursor cursor);

 private:
  std::optional<Cursor> nearest_place(Time time, Direction direction,
                                      std::optional<ThreadNumber> thread, const Traps& traps);
  std::optional<Cursor> after(Cursor item, const Motion& motion, const Traps& traps);
  Stop goal_ahead(Cursor now, const Motion& motion, const Traps& traps);
  Stop goal_behind(Cursor now, const Motion& motion, const Traps& traps);
  Stop rest_after(Stop trap, const Traps& traps);
  Stop rest_before(Stop trap, const Traps& traps);

  Timeline& timeline_;
  Program& program_;
  Cursor start_;
  std::optional<Cursor> end_;
};

}  // namespace ripwalk::replay
