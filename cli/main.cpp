// The list of commands.
#include "cli/command.h"

int main(int argc, char** argv) {
  using namespace ripwalk::cli;
  const std::vector<CommandEntry> commands = {
      {"run", "Launch a program and trace it", declare_run, run_failure_status},
      {"record", "Record every instruction of a run, in a compact .rip file", declare_record,
       run_failure_status},
      {"attach", "Trace a running process, and leave it as it was", declare_attach, trouble_status},
      {"diff", "Find where two runs part, and why", declare_diff, trouble_status},
      {"show", "Write a saved trace, or part of it, in any format", declare_show, trouble_status},
      {"state", "Registers, calls and the stack at a step of a trace", declare_state,
       trouble_status},
      {"why", "Follow a value back to where it was made", declare_why, trouble_status},
      {"replay", "Debug a trace in GDB, forwards and backwards", declare_replay, trouble_status},
      {"stats", "Count what a trace ran or what an ELF file holds", declare_stats, trouble_status},
  };
  return run_command_line(commands, argc, argv);
}
