// A system call that has begun and not finished. It stays so while the kernel restarts it.
#pragma once

#include <chrono>
#include <optional>

#include "abi/syscalls/decoded_syscall.h"
#include "tracer/code/known_site.h"
#include "tracer/record/accesses.h"

namespace ripwalk::tracer {

// What a system call means to the tracer itself.
enum class Role : uint8_t {
  none,
  exit_thread,
  exit_process,
  exec,
  clone,
  mapping,
  heap,
  signal_action,
  signal_mask,
  signal_stack,
  signal_return,
  rseq,
  yield,
  // Any wake-up cuts these short or fails them with EINTR, even one that only ptrace causes.
  fragile,
  fragile_with_own_mask,
};

Role role_of(const SyscallRequest& request);

struct PendingCall {
  PendingCall(const SyscallRequest& entry, const MemoryReader& memory)
      : request(entry), decoded(entry, memory), role(role_of(entry)) {}

  const std::string& name() const { return decoded.call().name; }

  SyscallRequest request;
  abi::DecodedSyscall decoded;
  Role role;
  KnownSite* site = nullptr;  // if it was shown at its entry; the call may unmap it
  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();
  MemorySnapshot old;  // of the buffers that it may fill

  uint32_t unexplained_failures = 0;  // with EINTR, while no signal was due

  // Under --deterministic.
  struct Timeout {
    std::chrono::nanoseconds given;
    std::chrono::nanoseconds ends_at;
  };
  std::optional<Timeout> timeout;
};

}  // namespace ripwalk::tracer
