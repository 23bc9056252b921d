#include "tracer/determinism/determinism.h"

#include <elf.h>

#include <algorithm>
#include <cerrno>
#include <random>

#include "attach/restart.h"
#include "tracer/process.h"

namespace ripwalk::tracer {
namespace {

constexpr uint64_t fixed_seed = 0x72'69'70'77'61'6c'6b;
constexpr uint64_t cycles_between_readings = 1000;

// Without the vDSO the C library asks the kernel for the time, where the tracer can answer.
void hide_vdso(const Thread& thread) {
  const Process& process = *thread.process;
  const uint32_t size = word_size(process.architecture);
  const auto word = [&](Address at) {
    return process.memory.read_word(at, process.architecture).value_or(0);
  };
  Address at = thread.registers.rsp();
  at = at + (word(at) + 2) * size;  // past argc and argv
  while (word(at)) at = at + size;  // and the environment
  for (at = at + size; word(at) != AT_NULL; at = at + 2 * size)
    if (word(at) == AT_SYSINFO_EHDR) process.memory.write_value(at, uint32_t{AT_IGNORE});
}

void answer_cpuid(FirstCore& core, const Registers& before, Registers& after) {
  const x86::CpuidLeaf& leaf = core.cpuid(static_cast<uint32_t>(before[Register::rax]),
                                          static_cast<uint32_t>(before[Register::rcx]));
  after[Register::rax] = leaf.eax;
  after[Register::rbx] = leaf.ebx;
  after[Register::rcx] = leaf.ecx;
  after[Register::rdx] = leaf.edx;
}

// The leaves that give the APIC id, and so tell which CPU runs the thread.
void hide_cpu_number(const Registers& before, Registers& after) {
  switch (static_cast<uint32_t>(before[Register::rax])) {
    case 0x1: after[Register::rbx] &= 0x00ffffff; break;
    case 0xb:
    case 0x1f:
    case 0x80000026: after[Register::rdx] = 0; break;
    case 0x8000001e:
      after[Register::rax] = 0;
      for (const Register reg : {Register::rbx, Register::rcx}) after[reg] &= ~uint64_t{0xff};
      break;
    default: break;
  }
}

// Of rdrand or rdseed, which have a ModRM byte and nothing after it.
uint64_t destination_mask(const x86::Instruction& instruction) {
  const auto prefixes = instruction.bytes.span().first(instruction.bytes.size - 3);
  if (!prefixes.empty() && (prefixes.back() & 0xf8) == 0x48) return UINT64_MAX;
  return std::ranges::count(prefixes, 0x66) ? UINT16_MAX : UINT32_MAX;
}

}  // namespace

Determinism::Determinism(const TraceOptions& options) {
  if (options.deterministic) clock_.emplace();
  if (options.deterministic || options.random_seed)
    random_.emplace(options.random_seed.value_or(fixed_seed));
}

pid_t Determinism::shown_id(pid_t tid) const { return clock_ ? attach::inner_id_of(tid) : tid; }

uint64_t Determinism::next_random() { return std::mt19937_64((*random_)++)(); }

void Determinism::write_random(const Process& process, AddressRange range) {
  std::vector<uint64_t> words((range.size() + 7) / 8);
  std::ranges::generate(words, std::mt19937_64(next_random()));
  process.memory.write(range.start, {reinterpret_cast<const uint8_t*>(words.data()), range.size()});
}

void Determinism::prepare_image(Thread& thread) {
  if (random_) write_random(*thread.process, thread.process->random_bytes);
  if (clock_) hide_vdso(thread);
}

void Determinism::answer(Thread& thread, const x86::Instruction& instruction, Registers& after) {
  switch (instruction.quirk) {
    case x86::Quirk::cpuid:
      answer_cpuid(first_core_, thread.registers, after);
      hide_cpu_number(thread.registers, after);
      break;
    case x86::Quirk::timestamp:
      cycles_ += cycles_between_readings;
      for (const Register reg : instruction.written) after[reg] = 0;  // rdtscp's CPU number too
      after[Register::rax] = cycles_ & UINT32_MAX;
      after[Register::rdx] = cycles_ >> 32;
      break;
    case x86::Quirk::cpu_number: after[instruction.written.front()] = 0; break;
    case x86::Quirk::random: {
      uint64_t& destination = after[instruction.written.front()];
      const uint64_t mask = destination_mask(instruction);
      destination = (destination & ~mask) | (next_random() & mask);
      after[Register::rflags] |= flag::carry;
      break;
    }
    default: return;
  }
  thread.tracee.write_registers(after);
}

void Determinism::before_system_call(Thread& thread) {
  if (!clock_) return;
  clock_->before(*thread.call, thread.process->memory);
  // The kernel writes the CPU's number into a registered rseq area. A size of 0 is refused.
  if (thread.call->role == Role::rseq)
    thread.tracee.write_raw(attach::argument_registers(thread.call->request.abi)[1], 0);
}

void Determinism::after_system_call(Thread& thread) {
  if (!random_) return;
  PendingCall& call = *thread.call;
  user_regs_struct registers = thread.tracee.raw();
  const int64_t result = attach::result_of(registers, call.request.abi);
  if (call.name() == "getrandom" && result > 0)
    write_random(*thread.process, {{call.request.args[0]}, {call.request.args[0] + result}});
  if (!clock_) return;
  if (call.name() == "getcpu")
    for (const uint64_t cpu_or_node : {call.request.args[0], call.request.args[1]})
      thread.process->memory.write_value({cpu_or_node}, uint32_t{0});
  registers.rax = clock_->after(call, result, thread.process->memory);
  if (call.role == Role::rseq) {
    registers.*attach::argument_registers(call.request.abi)[1] = call.request.args[1];
    registers.rax = -ENOSYS;
  }
  thread.tracee.write_raw(registers);
}

void Determinism::abandon_system_call(Thread& thread) {
  if (clock_) clock_->after(*thread.call, -EINTR, thread.process->memory);
}

}  // namespace ripwalk::tracer
