#include "attach/pid_namespace.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <string>

#include "model/descriptor.h"

namespace ripwalk::attach {
namespace {

pid_t fork_with(unsigned long flags) {
  return static_cast<pid_t>(syscall(SYS_clone, flags | SIGCHLD, nullptr, nullptr, nullptr, 0));
}

bool write_text(const char* path, std::string_view text) {
  const Descriptor file(open(path, O_WRONLY | O_CLOEXEC));
  return write(file.get(), text.data(), text.size()) == std::ssize(text);
}

// The namespace and all in it would die with its init, so that outlives every descendant.
[[noreturn]] void be_init(pid_t program) {
  closefrom(0);
  int programs = 0;
  int status = 0;
  for (pid_t ended = 0; (ended = wait(&status)) > 0 || errno == EINTR;)
    if (ended == program) programs = status;
  _exit(WIFSIGNALED(programs) ? 128 + WTERMSIG(programs) : WEXITSTATUS(programs));
}

}  // namespace

pid_t fork_into_pid_namespace() {
  const std::string user_map = fmt::format("{0} {0} 1", geteuid());
  const std::string group_map = fmt::format("{0} {0} 1", getegid());
  constexpr unsigned long namespaces = CLONE_NEWPID | CLONE_NEWNS;
  pid_t init = fork_with(namespaces);
  const bool needs_user_namespace = init < 0;
  if (needs_user_namespace) init = fork_with(namespaces | CLONE_NEWUSER);
  if (init != 0) return init;

  if (needs_user_namespace) {
    write_text("/proc/self/uid_map", user_map);
    write_text("/proc/self/setgroups", "deny");
    write_text("/proc/self/gid_map", group_map);
  }
  if (const pid_t program = fork_with(0)) be_init(program);
  return 0;
}

pid_t outer_pid() {
  std::array<char, 16> digits{};
  return readlink("/proc/self", digits.data(), digits.size() - 1) > 0 ? std::atoi(digits.data())
                                                                      : 0;
}

bool mount_own_proc() {
  return mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0 &&
         mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr) == 0;
}

}  // namespace ripwalk::attach
