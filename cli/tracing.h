// The commands that trace a live process.
#pragma once

#include "cli/command.h"

namespace ripwalk::cli {

Action declare_run(Command& command);
Action declare_attach(Command& command);

}  // namespace ripwalk::cli
