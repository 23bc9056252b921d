// What an ioctl does with its argument, from a table or from the bits of its number.
#pragma once

#include <vector>

#include "abi/syscalls/signature.h"
#include "model/memory_reader.h"
#include "model/syscall_request.h"

namespace ripwalk::abi::syscalls {

Signature ioctl_signature(uint32_t command, Address argument, const MemoryReader& memory);

// Checks the direction and size in an ioctl's number against what happened. They don't tell all:
// an argument may point to further buffers, or end in an array as FS_IOC_FIEMAP's does, and some
// numbers are simply wrong, such as those of TUNSETIFF and TUNGETIFF.
class ArgumentWatch {
 public:
  // At the call's entry.
  ArgumentWatch(const SyscallRequest& ioctl, const MemoryReader& memory);

  // At its exit. `listed` is how many of the argument's bytes the trace shows as written.
  bool finds_more_writes(uint64_t listed, const MemoryReader& memory) const;

 private:
  Address argument_;
  std::vector<uint8_t> before_;  // the argument and a page after it
  bool holds_pointer_ = false;
};

}  // namespace ripwalk::abi::syscalls
