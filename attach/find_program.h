// Finds the file that a command names, as a shell would.
#pragma once

#include <string>

namespace ripwalk::attach {

// Throws an Error of the right kind if there is none, or if it can't be executed.
std::string find_program(const std::string& name);

}  // namespace ripwalk::attach
