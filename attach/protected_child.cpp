#include "attach/protected_child.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "model/descriptor.h"
#include "model/error.h"

namespace ripwalk::attach {

namespace {

constexpr int status_signal = SIGUSR1;

pid_t waiting_command = 0;

}  // namespace

void end_command(int status) {
  if (!waiting_command) return;
  prctl(PR_SET_PDEATHSIG, 0);
  const Descriptor nowhere(open("/dev/null", O_RDWR));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere.get(), stream);
  if (getppid() == waiting_command) sigqueue(waiting_command, status_signal, {.sival_int = status});
  waiting_command = 0;
}

int run_in_protected_child(const std::function<int()>& work) {
  // The child unblocks them once it can leave in good order; see OwnSignals.
  sigset_t awaited;
  sigemptyset(&awaited);
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGCHLD, status_signal})
    sigaddset(&awaited, signal);
  sigprocmask(SIG_BLOCK, &awaited, nullptr);
  std::signal(SIGCHLD, SIG_DFL);

  const pid_t command = getpid();
  const pid_t child = fork();
  if (child < 0) throw_errno("can't start the tracer");
  if (child == 0) {
    waiting_command = command;
    setsid();
    prctl(PR_SET_NAME, "tracer");  // so that killing ripwalk by name spares it
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    return getppid() == command ? work() : 0;
  }

  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&awaited, &info);
    if (signal == status_signal && info.si_pid == child) return info.si_value.sival_int;
    if (signal > 0 && signal != SIGCHLD) kill(child, signal);
  }
  if (WIFSIGNALED(status))
    throw Error(fmt::format("the tracer was killed: {}", strsignal(WTERMSIG(status))));
  return WEXITSTATUS(status);
}

}  // namespace ripwalk::attach
