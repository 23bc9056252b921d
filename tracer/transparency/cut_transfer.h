// Finishes a blocking write, send, or full-length read or receive that was cut short by a wake-up
// that only ptrace causes.
#pragma once

#include <optional>

#include "attach/tracee.h"
#include "model/memory_reader.h"

namespace ripwalk::tracer {

// Where the tracer sees such a call begin it keeps those wake-ups out. This is for attaching and
// leaving, and for a program that runs on freely after its trace (hazards/ignored_write). The rest
// is moved by further calls from the same instruction, which the program takes for its one. Nothing
// here needs the heap.
class CutTransfer {
 public:
  // Nothing unless the thread is on its way out of a call that has more to do.
  static std::optional<CutTransfer> find(const attach::Tracee& tracee,
                                         const SyscallRequest& request, const MemoryReader& memory);

  // Sets the stopped thread up to move the next piece when it is resumed.
  void start_piece(attach::Tracee& tracee);
  // At any stop but a system call's entry: puts the program's registers back, with all that has
  // been moved as the result. Gives whether there is more to try.
  bool end_piece(attach::Tracee& tracee);

 private:
  enum class Kind : uint8_t {
    write,
    writev,
    pwritev2,
    sendto,
    sendmsg,
    sendfile,
    read,
    recvfrom,
    recvmsg,
    getrandom,
    end
  };

  static std::optional<Kind> kind_of(const SyscallRequest& request);
  static uint64_t number_of(Kind kind, Architecture abi);
  bool waits_for_all(pid_t tid) const;
  uint64_t word(uint64_t table, uint64_t index) const;
  AddressRange next_piece() const;
  SyscallRequest request_for(AddressRange piece) const;

  Kind kind_{};
  SyscallRequest request_;
  const MemoryReader* memory_ = nullptr;
  user_regs_struct program_{};  // as at the end of its own call, so rax counts the bytes moved
  bool is_in_piece_ = false;
};

}  // namespace ripwalk::tracer
