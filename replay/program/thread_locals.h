// Where a thread has a module's thread-local variables.
#pragma once

#include <optional>

#include "replay/program/module_files.h"
#include "replay/program/stages.h"

namespace ripwalk::replay {

// Nothing if the thread has no block for the module yet, or if the trace doesn't tell.
std::optional<Address> thread_local_block(const Stage& stage, const MappedModule& mapped,
                                          const RegisterSubset& registers,
                                          const MemoryReader& memory, ModuleFiles& files);

}  // namespace ripwalk::replay
