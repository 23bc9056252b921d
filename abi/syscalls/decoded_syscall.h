// One system call from its entry to its exit: its arguments, its result and the memory it touches.
#pragma once

#include <optional>
#include <vector>

#include "abi/syscalls/ioctls.h"
#include "abi/syscalls/transfer.h"
#include "model/call.h"
#include "model/memory_reader.h"
#include "model/syscall_request.h"

namespace ripwalk::abi {

struct FinishedSyscall {
  Call call;
  // None overlaps a filled range, so their values can still be read after the call.
  std::vector<AddressRange> consumed;
  std::vector<AddressRange> filled;  // each starts where one of may_fill() does, and lies within it
};

class DecodedSyscall {
 public:
  // At entry.
  DecodedSyscall(SyscallRequest request, const MemoryReader& memory);

  // Without a result: all there is to say about a call that never returns.
  const Call& call() const { return call_; }
  // A buffer is given whole, however large it is and whether or not it is mapped.
  std::vector<AddressRange> may_fill() const;

  // At exit. The result's value is rax, or eax for the 32-bit ABI.
  FinishedSyscall finish(uint64_t rax, const MemoryReader& memory) const;

 private:
  Architecture abi_;
  Call call_;
  ArgumentType result_type_;
  std::vector<Transfer> transfers_;
  std::optional<syscalls::ArgumentWatch> watch_;
};

}  // namespace ripwalk::abi
