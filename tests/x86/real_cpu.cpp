#include "tests/x86/real_cpu.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <vector>

#include "model/error.h"
#include "x86/cpu.h"

namespace ripwalk::x86 {
namespace {

constexpr std::array signals = {SIGUSR1, SIGTRAP, SIGSEGV, SIGILL, SIGFPE, SIGBUS};
constexpr std::array general = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15, REG_EFL};
// Linux's selectors.
constexpr uint64_t code_32 = 0x23;
constexpr uint64_t user_data = 0x2b;
constexpr uint64_t code_64 = 0x33;

struct Run {
  const Instruction* instruction;
  RealCpu::Outcome outcome;
  // Where the test was. A longjmp back costs AddressSanitizer a read of /proc/self/maps each time.
  mcontext_t caller;
  _libc_fpstate caller_fpu;
};
Run current;

// Calls visit(bytes of a register, their place in the signal frame).
template <typename Visit>
void for_each_place(mcontext_t& context, Registers& registers, const Visit& visit) {
  for (size_t i = 0; i < general.size(); ++i)
    visit(registers.bytes(Register::rax + i), &context.gregs[general[i]]);
  visit(registers.bytes(Register::cs).first(2), &context.gregs[REG_CSGSFS]);
  _libc_fpstate& legacy = *context.fpregs;
  visit(registers.bytes(Register::fctrl).first(2), &legacy.cwd);
  visit(registers.bytes(Register::fstat).first(2), &legacy.swd);
  visit(registers.bytes(Register::mxcsr).first(4), &legacy.mxcsr);
  for (size_t i = 0; i < 8; ++i) visit(registers.bytes(Register::st0 + i), &legacy._st[i]);
  const auto component = [&](size_t number, Register first, size_t count, size_t from,
                             size_t size) {
    auto* const place = reinterpret_cast<uint8_t*>(&legacy) + this_cpu().components[number].offset;
    if (this_cpu().enabled_state >> number & 1)
      for (size_t i = 0; i < count; ++i)
        visit(registers.bytes(first + i).subspan(from, size), place + i * size);
  };
  for (size_t i = 0; i < 16; ++i)
    visit(registers.bytes(Register::vector0 + i).first(16), &legacy._xmm[i]);
  component(2, Register::vector0, 16, 16, 16);
  component(5, Register::k0, 8, 0, 8);
  component(6, Register::vector0, 16, 32, 32);
  component(7, Register::vector0 + 16, 16, 0, 64);
}

void enter(mcontext_t& context) {
  current.caller = context;
  current.caller_fpu = *context.fpregs;
  for_each_place(context, current.outcome.registers, [](std::span<uint8_t> bytes, void* place) {
    std::memcpy(place, bytes.data(), bytes.size());
  });
  context.gregs[REG_RIP] = RealCpu::code.value;
  context.gregs[REG_EFL] |= flag::trap;
  // Half of the x87 stack is in use, so that both pushes and pops work.
  context.fpregs->ftw = 0x0f0f << (context.fpregs->swd >> 11 & 7) >> 8 & 0xff;
  if (this_cpu().enabled_state)
    reinterpret_cast<_xstate*>(context.fpregs)->xstate_hdr.xstate_bv |=
        this_cpu().enabled_state & 0xe7;
}

// The other vector state needn't last through a call of raise.
void leave(mcontext_t& context) {
  std::ranges::copy(current.caller.gregs, context.gregs);
  *context.fpregs = current.caller_fpu;
}

void on_signal(int number, siginfo_t* /*info*/, void* frame) {
  mcontext_t& context = static_cast<ucontext_t*>(frame)->uc_mcontext;
  if (number == SIGUSR1) return enter(context);
  Registers& registers = current.outcome.registers;
  registers.rip = {static_cast<uint64_t>(context.gregs[REG_RIP])};
  const Quirk quirk = current.instruction->quirk;
  if (number == SIGTRAP && registers.rip == RealCpu::code &&
      (quirk == Quirk::rep || quirk == Quirk::gather))
    return;
  for_each_place(context, registers, [](std::span<uint8_t> bytes, const void* place) {
    std::memcpy(bytes.data(), place, bytes.size());
  });
  registers[Register::rflags] &= ~(flag::trap | flag::resume);
  current.outcome.faulted = number != SIGTRAP;
  leave(context);
}

void* pointer(Address address) { return reinterpret_cast<void*>(address.value); }

void map(Address address, size_t size, int protection) {
  if (mmap(pointer(address), size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE,
           -1, 0) == MAP_FAILED)
    throw_errno("mmap");
}

}  // namespace

RealCpu::RealCpu() {
  map(code, page_size, PROT_READ | PROT_WRITE | PROT_EXEC);
  map(data.start, data.size(), PROT_READ | PROT_WRITE);
  static std::vector<uint8_t> handler_stack(1 << 18);
  const stack_t stack = {.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int number : signals) sigaction(number, &action, nullptr);
}

RealCpu::~RealCpu() {
  for (const int number : signals) std::signal(number, SIG_DFL);
  munmap(pointer(code), page_size);
  munmap(pointer(data.start), data.size());
}

Registers RealCpu::initial_registers(Architecture architecture) {
  Registers registers;
  registers.rip = code;
  registers.vector_size = this_cpu().vector_size;
  registers[Register::rflags] = 0x202;
  registers[Register::cs] = architecture == Architecture::x86_64 ? code_64 : code_32;
  registers[Register::mxcsr] = 0x1f80;
  registers[Register::fctrl] = 0x37f;
  return registers;
}

std::span<uint8_t> RealCpu::memory() const {
  return {static_cast<uint8_t*>(pointer(data.start)), data.size()};
}

size_t RealCpu::read(Address address, std::span<uint8_t> into) const {
  const size_t size = data.contains(address) ? std::min(into.size(), data.end - address) : 0;
  std::memcpy(into.data(), pointer(address), size);
  return size;
}

RealCpu::Outcome RealCpu::run(const Instruction& instruction, const Registers& before) {
  std::memcpy(pointer(code), instruction.bytes.data.data(), instruction.bytes.size);
  current.instruction = &instruction;
  current.outcome.registers = before;
  // 32-bit code needs data segments, which a 64-bit process starts without.
  asm volatile("mov %k0, %%ds; mov %k0, %%es" : : "r"(user_data));
  std::raise(SIGUSR1);
  return current.outcome;
}

}  // namespace ripwalk::x86
