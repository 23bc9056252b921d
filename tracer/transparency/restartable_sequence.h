// Lets a thread get through an rseq critical section, which any ptrace stop would abort.
#pragma once

#include "attach/process_memory.h"
#include "attach/tracee.h"
#include "model/step.h"

namespace ripwalk::tracer {

// The section is hidden from the kernel, and no other thread runs until it has been left
// (hazards/rseq_retry).
class RestartableSequence {
 public:
  void learn(const attach::Tracee& tracee);

  void see(const Access& write) {
    if (write.address == pointer_) [[unlikely]]
      announced_ = {write.value.word};
  }
  // Before the thread runs under an engine.
  void hide(const attach::ProcessMemory& memory);
  // Before a signal is delivered or the thread runs natively: the kernel then aborts as usual.
  void reveal(const attach::ProcessMemory& memory, Address rip);
  bool is_inside(const attach::ProcessMemory& memory, Address rip);

 private:
  Address pointer_{~uint64_t{0}};  // the rseq_cs field
  Address announced_;              // what the program has just stored there
  Address descriptor_;
  AddressRange section_;
};

}  // namespace ripwalk::tracer
