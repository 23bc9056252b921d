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

  void see(Address written, uint64_t value) {
    if (written == pointer_) [[unlikely]]
      announced_ = {value};
  }
  bool is_at(Address address) const { return address == pointer_; }
  // The kernel, or hide(), clears the field at each stop, and so at any time during a burst.
  void see(Access& write) {
    if (write.address != pointer_) [[likely]]
      return;
    see(write.address, write.value.word);
    if (write.size <= sizeof write.old.word) write.old.word = 0;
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
