#include "attach/tracee.h"

#include <elf.h>
#include <linux/audit.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <utility>

#include "attach/restart.h"
#include "attach/xsave_area.h"

namespace ripwalk::attach {
namespace {

constexpr uint64_t code_segment_32 = 0x23;

// In the order of the Register enum.
using Raw = user_regs_struct;
constexpr std::array raw_fields = {&Raw::rax, &Raw::rcx,    &Raw::rdx,     &Raw::rbx,     &Raw::rsp,
                                   &Raw::rbp, &Raw::rsi,    &Raw::rdi,     &Raw::r8,      &Raw::r9,
                                   &Raw::r10, &Raw::r11,    &Raw::r12,     &Raw::r13,     &Raw::r14,
                                   &Raw::r15, &Raw::eflags, &Raw::fs_base, &Raw::gs_base, &Raw::es,
                                   &Raw::cs,  &Raw::ss,     &Raw::ds,      &Raw::fs,      &Raw::gs};

bool set_debug_register(pid_t tid, size_t number, uint64_t value) {
  return ptrace(PTRACE_POKEUSER, tid, offsetof(user, u_debugreg) + 8 * number, value) == 0;
}

__ptrace_syscall_info system_call_info(pid_t tid) {
  __ptrace_syscall_info info{};
  ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof info, &info);
  return info;
}

Architecture abi_of(const __ptrace_syscall_info& info) {
  return info.arch == AUDIT_ARCH_I386 ? Architecture::x86_32 : Architecture::x86_64;
}

SyscallRequest narrowed(SyscallRequest entry) {
  if (entry.abi == Architecture::x86_32)
    for (uint64_t& argument : entry.args) argument &= UINT32_MAX;
  return entry;
}

}  // namespace

void Tracee::resume(Resume how, int signal) const {
  const auto request = how == Resume::step             ? PTRACE_SINGLESTEP
                       : how == Resume::to_system_call ? PTRACE_SYSCALL
                                                       : PTRACE_CONT;
  ptrace(request, tid_, nullptr, long{signal});
}

void Tracee::interrupt() const {
  was_interrupted_ = true;
  ptrace(PTRACE_INTERRUPT, tid_, nullptr, nullptr);
}

void Tracee::listen() const { ptrace(PTRACE_LISTEN, tid_, nullptr, nullptr); }

bool Tracee::detach(int signal) const {
  return ptrace(PTRACE_DETACH, tid_, nullptr, long{signal}) == 0;
}

bool Tracee::fetch() { return ptrace(PTRACE_GETREGS, tid_, nullptr, &raw_) == 0; }

void Tracee::copy_registers(Registers& into) const {
  into.rip = {raw_.rip};
  for (size_t i = 0; i < raw_fields.size(); ++i) into[Register::rax + i] = raw_.*raw_fields[i];
  if (architecture() == Architecture::x86_64) return;
  // The kernel leaves a system call's result sign-extended.
  for (Register reg = Register::rax; reg < Register::r8; reg = reg + 1) into[reg] &= UINT32_MAX;
}

void Tracee::write_registers(const Registers& from) {
  Raw registers = raw_;
  registers.rip = from.rip.value;
  for (size_t i = 0; i < raw_fields.size(); ++i) registers.*raw_fields[i] = from[Register::rax + i];
  write_raw(registers);
}

void Tracee::write_raw(const user_regs_struct& registers) {
  raw_ = registers;
  ptrace(PTRACE_SETREGS, tid_, nullptr, &raw_);
}

void Tracee::write_raw(RawRegister reg, uint64_t value) {
  raw_.*reg = value;
  write_raw(raw_);
}

Architecture Tracee::architecture() const {
  return raw_.cs == code_segment_32 ? Architecture::x86_32 : Architecture::x86_64;
}

void Tracee::read_extended_registers(Registers& into) const {
  XsaveArea area;
  iovec buffer{area.bytes.data(), XsaveArea::needed_size()};
  // A CPU with only SSE may lack xsave. Its fxsave image is the start of such an area.
  if (ptrace(PTRACE_GETREGSET, tid_, NT_X86_XSTATE, &buffer) == 0 ||
      ptrace(PTRACE_GETFPREGS, tid_, nullptr, area.bytes.data()) == 0)
    area.copy_registers(into);
}

void Tracee::mark_zeroed_registers_unused() const {
  XsaveArea area;
  iovec buffer{area.bytes.data(), area.bytes.size()};
  if (ptrace(PTRACE_GETREGSET, tid_, NT_X86_XSTATE, &buffer) != 0) return;
  area.mark_zeros_unused();
  ptrace(PTRACE_SETREGSET, tid_, NT_X86_XSTATE, &buffer);
}

std::array<uint8_t, 64> Tracee::tile_config() const {
  std::array<uint8_t, 64> config{};
  const size_t offset = XsaveArea::tile_config_offset();
  XsaveArea area;
  iovec buffer{area.bytes.data(), offset + config.size()};
  if (offset != 0 && ptrace(PTRACE_GETREGSET, tid_, NT_X86_XSTATE, &buffer) == 0 &&
      buffer.iov_len == offset + config.size())
    std::copy_n(&area.bytes[offset], config.size(), config.begin());
  return config;
}

user_fpregs_struct Tracee::x87_state() const {
  user_fpregs_struct state{};
  ptrace(PTRACE_GETFPREGS, tid_, nullptr, &state);
  return state;
}

void Tracee::set_x87_state(const user_fpregs_struct& state) const {
  ptrace(PTRACE_SETFPREGS, tid_, nullptr, &state);
}

siginfo_t Tracee::signal_info() const {
  siginfo_t info{};
  ptrace(PTRACE_GETSIGINFO, tid_, nullptr, &info);
  return info;
}

void Tracee::set_signal_info(const siginfo_t& info) const {
  ptrace(PTRACE_SETSIGINFO, tid_, nullptr, &info);
}

bool Tracee::has_queued_fault() const {
  std::array<siginfo_t, 32> queued;
  __ptrace_peeksiginfo_args window{.off = 0, .flags = 0, .nr = queued.size()};
  while (true) {
    const long count = ptrace(PTRACE_PEEKSIGINFO, tid_, &window, queued.data());
    if (count <= 0) return false;
    for (const siginfo_t& info : std::span(queued).first(count))
      if (is_exception(info) && !(signal_set(info.si_signo) & blocked_signals())) return true;
    window.off += count;
  }
}

SignalSet Tracee::blocked_signals() const {
  SignalSet signals = 0;
  ptrace(PTRACE_GETSIGMASK, tid_, sizeof signals, &signals);
  return signals;
}

void Tracee::set_blocked_signals(SignalSet signals) const {
  ptrace(PTRACE_SETSIGMASK, tid_, sizeof signals, &signals);
}

pid_t Tracee::event_tid() const {
  unsigned long message = 0;
  ptrace(PTRACE_GETEVENTMSG, tid_, nullptr, &message);
  return static_cast<pid_t>(message);
}

std::optional<SyscallRequest> Tracee::system_call_entry() const {
  // The kernel puts this in rax before each entry, so nearly every exit needs no request.
  if (static_cast<int32_t>(raw_.rax) != -ENOSYS) return std::nullopt;
  const __ptrace_syscall_info info = system_call_info(tid_);
  if (info.op != PTRACE_SYSCALL_INFO_ENTRY) return std::nullopt;
  SyscallRequest entry{.abi = abi_of(info), .number = info.entry.nr};
  std::ranges::copy(info.entry.args, entry.args.begin());
  return narrowed(entry);
}

std::optional<SyscallRequest> Tracee::interrupted_system_call() const {
  if (!is_in_system_call(raw_)) return std::nullopt;
  SyscallRequest entry{.abi = abi_of(system_call_info(tid_)), .number = raw_.orig_rax};
  std::ranges::transform(argument_registers(entry.abi), entry.args.begin(),
                         [&](RawRegister field) { return raw_.*field; });
  return narrowed(entry);
}

std::vector<std::vector<sock_filter>> Tracee::seccomp_filters() const {
  std::vector<std::vector<sock_filter>> filters;
  while (true) {
    const size_t index = filters.size();
    const long size = ptrace(PTRACE_SECCOMP_GET_FILTER, tid_, index, nullptr);
    if (size < 0 && errno == ENOENT) return filters;
    if (size < 0 ||
        ptrace(PTRACE_SECCOMP_GET_FILTER, tid_, index, filters.emplace_back(size).data()) != size)
      return {};
  }
}

Address Tracee::rseq_area() const {
  __ptrace_rseq_configuration configuration{};
  ptrace(PTRACE_GET_RSEQ_CONFIGURATION, tid_, sizeof configuration, &configuration);
  return {configuration.rseq_abi_pointer};
}

bool Tracee::set_breakpoints(std::span<const Address> addresses) {
  if (addresses.size() > max_breakpoints) return false;
  uint64_t control = 0;
  for (size_t i = 0; i < addresses.size(); ++i) {
    if (breakpoints_[i] != addresses[i] && !set_debug_register(tid_, i, addresses[i].value))
      return false;
    breakpoints_[i] = addresses[i];
    control |= uint64_t{1} << (2 * i);  // DR7's local enable; type and length 0 mean "execute"
  }
  if (control == debug_control_) return true;
  // Until the request is over, a crash handler must take it that either value may be in force.
  const uint64_t before = std::exchange(debug_control_, debug_control_ | control);
  const bool is_set = set_debug_register(tid_, 7, control);
  debug_control_ = is_set ? control : before;
  return is_set;
}

}  // namespace ripwalk::attach
