// A system call as the kernel receives it.
#pragma once

#include <array>
#include <cstdint>

#include "model/address.h"

namespace ripwalk {

// A result from -max_errno to -1 is an error.
constexpr int64_t max_errno = 4095;

// ERESTARTNOHAND: run the call again, unless a signal handler runs; then it fails with EINTR.
constexpr int64_t restart_unless_handled = -514;

// ERESTARTSYS, ERESTARTNOINTR, ERESTARTNOHAND and ERESTART_RESTARTBLOCK, which only a tracer sees.
constexpr bool is_restart_code(int64_t result) {
  return result == -512 || result == -513 || result == restart_unless_handled || result == -516;
}

struct SyscallRequest {
  Architecture abi = Architecture::x86_64;  // x86_32 for int 0x80, in 64-bit code too
  uint64_t number = 0;
  std::array<uint64_t, 6> args{};
};

}  // namespace ripwalk
