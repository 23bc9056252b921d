// The list of commands.
#include "cli/command.h"

int main(int argc, char** argv) {
  using namespace ripwalk::cli;
  return run_command_line({}, argc, argv);
}
