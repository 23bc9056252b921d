// Starts GDB on a trace, with the commands of cli/gdb_commands.py.
#pragma once

#include <string>
#include <vector>

namespace ripwalk::cli {

// The text of that file.
extern const char* const gdb_commands;

// Throws an Error if there is no gdb on the PATH.
std::string find_gdb();

// This process becomes GDB, which runs `ripwalk replay --stdio OPTION... TRACE`.
[[noreturn]] void become_gdb(const std::string& gdb, const std::string& trace,
                             const std::vector<std::string>& options,
                             const std::vector<std::string>& gdb_arguments);

}  // namespace ripwalk::cli
