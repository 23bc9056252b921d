// A system call that has begun and not finished. It stays pending while the kernel restarts it.
#pragma once

#include <chrono>
#include <optional>

#include "abi/call_traits.h"
#include "abi/syscalls/decoded_syscall.h"
#include "abi/syscalls/names.h"
#include "tracer/code/known_site.h"
#include "tracer/record/accesses.h"

namespace ripwalk::tracer {

using abi::Role;

inline Role role_of(const SyscallRequest& request) {
  const std::string name = abi::syscall_name(request.abi, request.number);
  const bool has_no_mask = name.starts_with("epoll_pwait") && request.args[4] == 0;
  return has_no_mask ? Role::fragile : abi::traits_of(name).role;
}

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
