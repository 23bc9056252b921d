// The buffers of one system call: found at its entry, and cut to what was used at its exit.
#pragma once

#include <optional>
#include <vector>

#include "abi/syscalls/signature.h"
#include "model/memory_reader.h"
#include "model/syscall_request.h"

namespace ripwalk::abi {

struct Transfer {
  syscalls::Direction direction = syscalls::Direction::in;
  AddressRange room;
  syscalls::When when = syscalls::When::success;
  int64_t least_result = 0;  // for the later messages of sendmmsg and recvmmsg

  // The length used is the result times `unit`, or the 32 bits at `length_at`, or else the whole.
  uint32_t unit = 0;
  std::optional<Address> length_at;
  uint64_t skipped = 0;  // how much of that length went to earlier buffers

  // `result` is negative only for an error.
  AddressRange moved(int64_t result, const MemoryReader& memory) const;
};

std::vector<Transfer> find_transfers(const syscalls::Signature& signature,
                                     const SyscallRequest& request, const MemoryReader& memory);

}  // namespace ripwalk::abi
