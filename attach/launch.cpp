#include "attach/launch.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <sys/personality.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "attach/find_program.h"
#include "attach/injection.h"
#include "attach/pid_namespace.h"
#include "attach/proc.h"
#include "attach/refusal.h"
#include "attach/seize.h"
#include "attach/tracee.h"
#include "model/descriptor.h"
#include "model/error.h"

namespace ripwalk::attach {
namespace {

constexpr unsigned long query_personality = 0xffffffff;

// What the child tells before it waits to be seized. Later it sends only a failed exec's errno.
struct Readiness {
  pid_t pid = 0;
  int aslr_error = 0;
  int proc_error = 0;
};

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

template <typename T>
bool receive(const Descriptor& channel, T& value) {
  return TEMP_FAILURE_RETRY(recv(channel.get(), &value, sizeof value, 0)) == sizeof value;
}

template <typename T>
bool tell(const Descriptor& channel, const T& value) {
  return send(channel.get(), &value, sizeof value, MSG_NOSIGNAL) == sizeof value;
}

// While SIGCHLD is ignored, the kernel discards the status of a child that isn't traced (wait(2)).
// Gives the action that ripwalk was started with, which is the program's to inherit.
sighandler_t keep_statuses_of_children() {
  static const sighandler_t inherited = std::signal(SIGCHLD, SIG_DFL);
  return inherited;
}

// Ripwalk may have threads, so this allocates nothing.
[[noreturn]] void become_program(const char* path, char** argv, char** environment,
                                 const LaunchOptions& options, Pids pids,
                                 const Descriptor& channel) {
  Readiness readiness{.pid = pids == Pids::repeatable ? outer_pid() : getpid()};
  if (pids == Pids::repeatable && !mount_own_proc()) readiness.proc_error = errno;
  if (!options.aslr && personality(personality(query_personality) | ADDR_NO_RANDOMIZE) < 0)
    readiness.aslr_error = errno;
  for (int stream = 0; stream < 3; ++stream)
    if (options.streams[stream] != stream) dup2(options.streams[stream], stream);
  if (bool is_seized = false; tell(channel, readiness) && receive(channel, is_seized)) {
    execve(path, argv, environment);
    tell(channel, errno);
  }
  _exit(127);
}

void warn_of_refusals(const Readiness& readiness) {
  if (readiness.aslr_error)
    spdlog::warn("the system won't turn ASLR off ({}), so addresses will differ between runs",
                 std::strerror(readiness.aslr_error));
  if (readiness.proc_error)
    spdlog::warn(
        "the system won't mount a /proc for the fixed pid ({}), so /proc shows the real one",
        std::strerror(readiness.proc_error));
}

void warn_of_lost_privileges(const std::string& path) {
  struct stat file{};
  if (geteuid() != 0 && stat(path.c_str(), &file) == 0 && (file.st_mode & (S_ISUID | S_ISGID)))
    spdlog::warn("{} is setuid or setgid, which tracing cancels unless ripwalk runs as root", path);
}

Error exec_failure(const std::string& path, int error) {
  const char* cause =
      error == ENOENT
          ? "the interpreter that it names is missing; install that, or mend its #! line"
      : error == ENOEXEC ? "it is neither an x86 program nor a script that starts with #!"
                         : std::strerror(error);
  return Error(fmt::format("can't run {}: {}", path, cause), Error::Kind::program_not_runnable);
}

// False if the child died first.
bool run_to_exec(pid_t pid, Waiter& waiter) {
  while (true) {
    const Stop stop = waiter.wait_for(pid);
    if (stop.kind == Stop::Kind::exec) return true;
    if (stop.kind == Stop::Kind::exiting) continue;
    if (stop.is_death()) return false;
    Tracee(pid).resume(Resume::freely, stop.kind == Stop::Kind::signal ? stop.signal : 0);
  }
}

}  // namespace

std::vector<std::string> LaunchOptions::environment() const {
  std::vector<std::string> all = extra_environment;
  for (char** inherited = environ; *inherited; ++inherited) {
    const auto replaces_it = [variable = std::string_view(*inherited)](std::string_view extra) {
      return variable.starts_with(extra.substr(0, extra.find('=') + 1));
    };
    if (std::ranges::none_of(extra_environment, replaces_it)) all.emplace_back(*inherited);
  }
  return all;
}

std::string LaunchOptions::program() const {
  constexpr std::string_view name = "PATH=";
  for (const std::string& variable : extra_environment)
    if (variable.starts_with(name))
      return find_program(argv.front(), variable.c_str() + name.size());
  return find_program(argv.front());
}

Launched launch(const std::string& path, const LaunchOptions& options, Pids pids, Waiter& waiter) {
  warn_of_lost_privileges(path);
  std::vector<char*> argv = pointers_to(options.argv);
  const std::vector<std::string> variables = options.environment();
  std::vector<char*> environment = pointers_to(variables);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_errno("can't start the program");
  Descriptor channel(ends[0]);
  Descriptor childs_end(ends[1]);

  const sighandler_t inherited_action = keep_statuses_of_children();
  pid_t child = pids == Pids::repeatable ? fork_into_pid_namespace() : fork();
  if (child < 0 && pids == Pids::repeatable) {
    spdlog::warn(
        "the system won't make a pid namespace for this user ({}), so the pid will differ between "
        "runs",
        std::strerror(errno));
    pids = Pids::ordinary;
    child = fork();
  }
  if (child < 0) throw_errno("can't start the program");
  if (child == 0) {
    channel = {};
    std::signal(SIGCHLD, inherited_action);
    become_program(path.c_str(), argv.data(), environment.data(), options, pids, childs_end);
  }
  childs_end = {};

  Readiness readiness;
  if (!receive(channel, readiness)) throw Error("the program's process died before it could start");
  if (!seize(readiness.pid, IfTracerDies::die))
    throw Error(explain_launch_refusal(readiness.pid, errno));
  tell(channel, true);
  if (!run_to_exec(readiness.pid, waiter)) {
    int error = ENOEXEC;
    receive(channel, error);
    throw exec_failure(path, error);
  }
  warn_of_refusals(readiness);
  const bool was_off = personality(query_personality) & ADDR_NO_RANDOMIZE;
  const bool is_off = !options.aslr && !readiness.aslr_error;
  return {.pid = readiness.pid,
          .child = child,
          .aslr = !is_off && !was_off,
          .turned_aslr_off = is_off && !was_off};
}

void restore_aslr(Tracee& child, Waiter& waiter) {
  constexpr uint64_t personality_32 = 136;
  if (has_own_filter(child.tid())) return;
  const ProcessMemory memory(child.tid());
  Injection injection(child, memory, waiter);
  injection.call(child.architecture() == Architecture::x86_64 ? SYS_personality : personality_32,
                 {personality_of(child.tid()) & ~uint64_t{ADDR_NO_RANDOMIZE}});
}

}  // namespace ripwalk::attach
