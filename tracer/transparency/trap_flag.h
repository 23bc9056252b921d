// Keeps the trap flag that single-stepping sets apart from the program's own.
#pragma once

#include "attach/tracee.h"

namespace ripwalk::tracer {

// The kernel hides its flag only until it steps a popf or iret. From then on it takes the flag for
// the program's, and would leave it in signal contexts, children and a detached thread
// (hazards/tf_popf_context).
class TrapFlag {
 public:
  bool is_set() const { return own_ != 0; }
  uint64_t as_program_sees(uint64_t flags) const {
    return (flags & ~(flag::trap | flag::resume)) | own_;
  }

  // The tracee shows the program's own flag after popf, iret, and any resume that was no step.
  void learn(const attach::Tracee& tracee) { own_ = tracee.raw().eflags & flag::trap; }

  void restore(attach::Tracee& tracee) const {
    const uint64_t flags = tracee.raw().eflags;
    if ((flags & flag::trap) != own_)
      tracee.write_raw(&user_regs_struct::eflags, flags ^ flag::trap);
  }

 private:
  uint64_t own_ = 0;
};

}  // namespace ripwalk::tracer
