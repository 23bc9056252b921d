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

// The origins among the links: inputs first, constants last, and otherwise in their order.
std::vector<const Link*> ranked_origins(std::span<const Link> links);

}  // namespace ripwalk::analysis
