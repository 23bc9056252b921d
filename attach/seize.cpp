#include "attach/seize.h"

#include <fmt/format.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include <cerrno>
#include <set>
#include <span>

#include "attach/proc.h"
#include "attach/refusal.h"
#include "attach/tracee.h"
#include "model/error.h"

namespace ripwalk::attach {
namespace {

// A thread that has ended can't be seized, and one that a seized thread has made is ours already.
bool needs_no_seizing(pid_t tid) {
  const auto status = status_of(tid);
  return !status.state || status.state == 'Z' || status.state == 'X' || status.tracer == gettid();
}

}  // namespace

bool seize(pid_t tid, IfTracerDies fate) {
  const long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                       PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT |
                       (fate == IfTracerDies::die ? PTRACE_O_EXITKILL : 0);
  return ptrace(PTRACE_SEIZE, tid, nullptr, options) == 0;
}

pid_t process_to_seize(pid_t pid, std::optional<pid_t> only) {
  const auto status = status_of(pid);
  if (!status.state) throw Error(explain_attach_refusal(pid, ESRCH));
  if (only && status_of(*only).process != status.process)
    throw Error(fmt::format("process {} has no thread {}; its threads are listed in /proc/{}/task",
                            pid, *only, pid));
  return status.process;
}

std::vector<pid_t> seize_threads(pid_t process, std::optional<pid_t> only) {
  std::vector<pid_t> seized;
  // Threads can be born until the last of them is seized.
  std::set<pid_t> seen;
  for (size_t before = SIZE_MAX; before != seen.size();) {
    before = seen.size();
    std::vector<pid_t> unseen = only ? std::vector{*only} : threads_of(process);
    // An io_uring worker would never reach an instruction to step (hazards/blocked_uring).
    std::erase_if(unseen,
                  [&](pid_t tid) { return !seen.insert(tid).second || is_kernel_thread(tid); });
    // Once one thread is traced, an ignored signal can cut another's call short unseen. So nothing
    // slow comes between these requests.
    const size_t first_new = seized.size();
    for (const pid_t tid : unseen) {
      if (seize(tid, IfTracerDies::go_on))
        seized.push_back(tid);
      else if (const int error = errno; !needs_no_seizing(tid))
        throw Error(explain_attach_refusal(tid, error));
    }
    for (const pid_t tid : std::span(seized).subspan(first_new)) Tracee(tid).interrupt();
  }
  return seized;
}

}  // namespace ripwalk::attach
