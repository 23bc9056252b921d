// Starts a program under ptrace.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "attach/tracee.h"
#include "attach/waiter.h"

namespace ripwalk::attach {

struct LaunchOptions {
  std::vector<std::string> argv;
  bool aslr = false;
  std::array<int, 3> streams = {0, 1, 2};      // what become its stdin, stdout and stderr
  std::vector<std::string> extra_environment;  // "NAME=value"; they replace inherited ones

  // The extra variables come first.
  std::vector<std::string> environment() const;
  // The program's file, found by the PATH that it will have. Throws as find_program() does.
  std::string program() const;
};

enum class Pids : uint8_t { ordinary, repeatable };

struct Launched {
  pid_t pid = 0;
  pid_t child = 0;  // ripwalk's own: the program, or an init that ends with the program's status
  bool aslr = true;
  bool turned_aslr_off = false;  // its children inherit that
};

// Leaves the program at its Stop::Kind::exec. What the system refuses of the options is a warning.
Launched launch(const std::string& path, const LaunchOptions& options, Pids pids, Waiter& waiter);

// For an untraced child of such a program, at its first stop: the programs that it execs get random
// addresses again.
void restore_aslr(Tracee& child, Waiter& waiter);

}  // namespace ripwalk::attach
