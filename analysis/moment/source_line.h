// Finds the step at which a line of source last began to run.
#pragma once

#include <string_view>

#include "analysis/moment/replay.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

// Whether the text has the form "file:line".
bool is_source_line(std::string_view text);

// The steps at which a thread last came to the moment's line, latest first. Optimised code comes to
// a line in several pieces, and each has one. Any end of the file's path will do. Throws an Error
// if the line never ran.
std::vector<uint64_t> arrivals_at(const Moment& moment, trace::RipReader& store);

}  // namespace ripwalk::analysis
