#include "attach/trial.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>

namespace ripwalk::attach {

namespace {

bool succeeds(const auto& trial) {
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    // A filter may answer with this signal, which must not reach ripwalk's crash handler.
    std::signal(SIGSYS, SIG_DFL);
    _exit(trial() ? 0 : 1);
  }
  int status = -1;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0;
}

bool loads_instruction_pointer(const sock_filter& rule) {
  return BPF_CLASS(rule.code) == BPF_LD && BPF_MODE(rule.code) == BPF_ABS &&
         rule.k - offsetof(seccomp_data, instruction_pointer) < sizeof(uint64_t);
}

}  // namespace

bool succeeds_in_child(bool (*trial)()) { return succeeds(trial); }

bool succeeds_under_filter(std::span<const sock_filter> filter, bool (*trial)()) {
  const sock_fprog program{static_cast<uint16_t>(filter.size()),
                           const_cast<sock_filter*>(filter.data())};
  return std::ranges::none_of(filter, loads_instruction_pointer) && succeeds([&] {
           return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0 && trial();
         });
}

}  // namespace ripwalk::attach
