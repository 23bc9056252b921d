// What the kernel reported about a traced thread.
#pragma once

#include <sys/types.h>

#include <cstdint>

namespace ripwalk::attach {

struct Stop {
  enum class Kind : uint8_t {
    signal,       // about to be delivered; SIGTRAP too
    system_call,  // entry or exit
    interrupt,    // asked for, a new thread's first stop, or the end of a group stop
    group_stop,
    clone,  // it made a thread or process
    exec,
    exiting,  // it runs no more, and has already been let go on
    exited,
    killed,
    vanished,  // it will never report its end, like a leader whose id an exec has taken
  };

  pid_t tid = 0;
  Kind kind = Kind::interrupt;
  int signal = 0;     // for `signal`, `group_stop` and `killed`
  int exit_code = 0;  // for `exited`

  bool is_signal(int number) const { return kind == Kind::signal && signal == number; }
  bool is_death() const { return kind >= Kind::exiting; }
  // The registers and code that the thread had are gone.
  bool ends_image() const { return is_death() || kind == Kind::exec; }
};

}  // namespace ripwalk::attach
