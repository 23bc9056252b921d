// Recognises the origins that came from outside the program.
#pragma once

#include <optional>

#include "analysis/machine/process_state.h"
#include "analysis/origins/link.h"

namespace ripwalk::analysis {

// For a link that a system call made. The process is as the call finds it.
std::optional<Input> file_input(const Link& link, const Call& call, const ProcessState& process);

// For memory that no step has written.
std::optional<Input> start_up_input(Address address, const ProcessState& process);

// The parameter that a register passes to the function that starts at `entry`; empty if none.
std::string parameter_in(Register reg, const Site& entry);

// Low for the origins that tell the most: inputs come first, and constants last.
int rank_of(const Link& origin);

// The origins among the links, by their rank and otherwise in their order.
std::vector<const Link*> ranked_origins(std::span<const Link> links);

}  // namespace ripwalk::analysis
