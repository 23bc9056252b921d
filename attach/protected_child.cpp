#include "attach/protected_child.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "model/error.h"

namespace ripwalk::attach {

int run_in_protected_child(const std::function<int()>& work) {
  // The child unblocks them once it can leave in good order; see OwnSignals.
  sigset_t awaited;
  sigemptyset(&awaited);
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGCHLD}) sigaddset(&awaited, signal);
  sigprocmask(SIG_BLOCK, &awaited, nullptr);
  std::signal(SIGCHLD, SIG_DFL);

  const pid_t command = getpid();
  const pid_t child = fork();
  if (child < 0) throw_errno("can't start the tracer");
  if (child == 0) {
    setsid();
    prctl(PR_SET_NAME, "tracer");  // so that killing ripwalk by name spares it
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    return getppid() == command ? work() : 0;
  }

  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0)
    if (const int signal = sigwaitinfo(&awaited, nullptr); signal > 0 && signal != SIGCHLD)
      kill(child, signal);
  if (WIFSIGNALED(status))
    throw Error(fmt::format("the tracer was killed: {}", strsignal(WTERMSIG(status))));
  return WEXITSTATUS(status);
}

}  // namespace ripwalk::attach
