// What `ripwalk replay` says inside GDB.
#pragma once

#include <string>

#include "model/event.h"

namespace ripwalk::output {

// What the trace lacks, in one line. Empty for a whole recording.
std::string replay_limits(const Header& header, bool has_memory_image);

std::string replay_moment(uint64_t step, bool is_end);

constexpr const char* replay_aim = "The next 'continue' goes there.\n";

}  // namespace ripwalk::output
