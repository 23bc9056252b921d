// The commands that trace a live process.
#pragma once

#include "cli/command.h"

namespace ripwalk::cli {

// As for env(1) and timeout(1), apart from any status that the program is likely to have.
constexpr int run_failure_status = 125;
constexpr int trouble_status = 2;

Action declare_run(Command& command);
Action declare_attach(Command& command);

}  // namespace ripwalk::cli
