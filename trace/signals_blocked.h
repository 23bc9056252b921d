// Blocks all signals while it lives. A thread that starts meanwhile inherits the mask, and so
// leaves them all to the tracer.
#pragma once

#include <csignal>

namespace ripwalk::trace {

class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace ripwalk::trace
