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
  return file && write(file.get(), text.data(), text.size()) == std::ssize(text);
}

// Without the maps the program would run as `nobody`. Ubuntu's AppArmor lets a user make a
// namespace, but not write them.
bool map_ids(std::string_view user_map, std::string_view group_map) {
  return write_text("/proc/self/uid_map", user_map) && write_text("/proc/self/setgroups", "deny") &&
         write_text("/proc/self/gid_map", group_map);
}

// Like fork_with(), inside a new user namespace in which the caller keeps its ids.
pid_t fork_as_same_user(unsigned long flags) {
  const std::string user_map = fmt::format("{0} {0} 1", geteuid());
  const std::string group_map = fmt::format("{0} {0} 1", getegid());
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return -1;
  const Descriptor from_child(ends[0]);
  Descriptor to_parent(ends[1]);
  const pid_t child = fork_with(flags | CLONE_NEWUSER);
  if (child < 0) return -1;
  if (child == 0) {
    const int error = map_ids(user_map, group_map) ? 0 : errno;
    if (write(to_parent.get(), &error, sizeof error) != sizeof error || error != 0) _exit(1);
    return 0;
  }
  to_parent = {};
  int error = EPERM;
  if (TEMP_FAILURE_RETRY(read(from_child.get(), &error, sizeof error)) > 0 && error == 0)
    return child;
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  errno = error;
  return -1;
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
  constexpr unsigned long namespaces = CLONE_NEWPID | CLONE_NEWNS;
  pid_t init = fork_with(namespaces);
  if (init < 0) init = fork_as_same_user(namespaces);
  if (init != 0) return init;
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
