// Finds the file that a command names, as a shell would.
#pragma once

#include <cstdlib>
#include <string>

namespace ripwalk::attach {

// Throws an Error of the right kind if there is none, or if it can't be executed.
// `path` is the value of PATH, or null.
std::string find_program(const std::string& name, const char* path = std::getenv("PATH"));

}  // namespace ripwalk::attach
