// Finishes a blocking write that was cut short by a wake-up that only ptrace causes.
#pragma once

#include <optional>
#include <vector>

#include "attach/tracee.h"
#include "model/memory_reader.h"

namespace ripwalk::tracer {

// Where the tracer sees a write begin it keeps such wake-ups out. This is for attaching, and for a
// program that runs on freely after its trace (hazards/ignored_write). The rest is written by
// further calls from the same instruction, which the program takes for its one.
class CutWrite {
 public:
  // Nothing unless the thread is on its way out of a write that has more to do.
  static std::optional<CutWrite> find(const attach::Tracee& tracee, const SyscallRequest& request,
                                      const MemoryReader& memory);

  // Sets the stopped thread up to write the next piece when it is resumed.
  void start_piece(attach::Tracee& tracee);
  // At any stop but a system call's entry: puts the program's registers back, with all that has
  // been written as the result. Gives whether there is more to try.
  bool end_piece(attach::Tracee& tracee);

 private:
  void advance(uint64_t bytes);

  Architecture abi_{};
  uint64_t number_ = 0;         // of a call that takes a descriptor, a buffer and its length
  user_regs_struct program_{};  // as at the end of its own call
  std::vector<AddressRange> left_;
  bool is_writing_ = false;
};

}  // namespace ripwalk::tracer
