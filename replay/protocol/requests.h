// Turns GDB's packets about running and breakpoints into a Motion and Traps.
#pragma once

#include <memory>

#include "replay/motion/motion.h"
#include "replay/protocol/fields.h"
#include "replay/protocol/register_file.h"

namespace ripwalk::replay {

// Each throws an Error for a malformed packet, and has then changed nothing.

// Nothing for 0 and -1, which stand for any thread and all threads.
std::optional<ThreadNumber> read_thread(Fields& fields);

// What follows "vCont". A step that names no thread is of `current`.
Motion read_actions(Fields& fields, ThreadNumber current);

// What follows "Z" or "z". False if the kind of trap is unknown.
bool set_trap(Fields& fields, const std::shared_ptr<const RegisterFile>& file, Traps& traps);
bool clear_trap(Fields& fields, Traps& traps);

// What follows "QPassSignals:".
void read_passed_signals(Fields& fields, Traps& traps);

}  // namespace ripwalk::replay
