// Splits a command into words as a shell would, without running one or expanding anything.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ripwalk::cli {

struct CommandWords {
  std::vector<std::string> assignments;  // "NAME=value", one for each name
  std::vector<std::string> argv;
  std::string input;  // the file after an unquoted <
};

// Throws an Error for an open quote or an empty command.
CommandWords split_command(std::string_view command);

}  // namespace ripwalk::cli
