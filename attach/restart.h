// A system call as a stopped thread's registers show it, and how the kernel restarts one.
#pragma once

#include <sys/user.h>

#include <array>
#include <cstdint>

#include "model/address.h"
#include "model/syscall_request.h"

namespace ripwalk::attach {

// orig_rax outside a system call.
constexpr uint64_t no_system_call = ~uint64_t{0};

constexpr uint8_t int3_opcode = 0xcc;
constexpr uint64_t system_call_instruction_size = 2;
using SystemCallOpcode = std::array<uint8_t, system_call_instruction_size>;
constexpr SystemCallOpcode syscall_opcode = {0x0f, 0x05};
constexpr SystemCallOpcode int_0x80_opcode = {0xcd, 0x80};

using RawRegister = decltype(&user_regs_struct::rax);

constexpr std::array<RawRegister, 6> argument_registers(Architecture abi) {
  using Raw = user_regs_struct;
  if (abi == Architecture::x86_32)
    return {&Raw::rbx, &Raw::rcx, &Raw::rdx, &Raw::rsi, &Raw::rdi, &Raw::rbp};
  return {&Raw::rdi, &Raw::rsi, &Raw::rdx, &Raw::r10, &Raw::r8, &Raw::r9};
}

// The registers with which the system call instruction at `rip` makes this request.
constexpr user_regs_struct about_to_call(user_regs_struct registers, Address rip,
                                         const SyscallRequest& request) {
  registers.rip = rip.value;
  registers.rax = request.number;
  registers.orig_rax = no_system_call;
  for (size_t i = 0; const RawRegister reg : argument_registers(request.abi))
    registers.*reg = request.args[i++];
  return registers;
}

constexpr bool is_in_system_call(const user_regs_struct& registers) {
  return static_cast<int32_t>(registers.orig_rax) >= 0;
}

constexpr int64_t result_of(const user_regs_struct& registers, Architecture abi) {
  const auto low = static_cast<int32_t>(registers.rax);
  if (abi == Architecture::x86_64) return static_cast<int64_t>(registers.rax);
  return -max_errno <= low && low < 0 ? int64_t{low} : int64_t{static_cast<uint32_t>(low)};
}

// Rip is past the instruction, but the kernel will move it back unless a handler runs first.
constexpr bool will_restart(const user_regs_struct& registers, Architecture abi) {
  return is_in_system_call(registers) && is_restart_code(result_of(registers, abi));
}

}  // namespace ripwalk::attach
