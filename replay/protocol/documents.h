// What GDB reads with `qXfer`, besides the target description.
#pragma once

#include <optional>
#include <string>

#include "replay/debuggee.h"

namespace ripwalk::replay {

// Nothing if the trace doesn't tell.
std::optional<std::string> executable_path(Debuggee& debuggee);
std::optional<std::string> auxiliary_vector(Debuggee& debuggee);
std::optional<std::string> signal_information(Debuggee& debuggee, ThreadNumber thread);
std::string thread_list(Debuggee& debuggee);
std::string library_list(Debuggee& debuggee);

// That list gives each module a number in place of the address of its link_map, and GDB names
// modules by those. Null for any other number.
const MappedModule* module_numbered(const Stage& stage, uint64_t number);

}  // namespace ripwalk::replay
