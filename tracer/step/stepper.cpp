#include "tracer/step/stepper.h"

#include "tracer/process.h"

namespace ripwalk::tracer {
namespace {

using attach::Resume;
using attach::Stop;
using x86::Quirk;

// Up to here, stepping each iteration of a `rep` is quicker than setting a debug register.
constexpr uint64_t most_stepped_iterations = 3;

// `mov ss,ax` with the selector that is there already has no effect but to hold off the trap.
bool reloads_ss_from_register(const x86::Instruction& instruction, const Registers& registers) {
  const std::span<const uint8_t> bytes = instruction.bytes.span();
  return bytes.size() == 2 && instruction.memory.empty() &&
         static_cast<uint16_t>(registers[Register::rax + (bytes[1] & 7)]) ==
             registers[Register::ss];
}

}  // namespace

// The si_code of a SIGTRAP tells whose it is, and `finished` whether it was the step's.
Outcome Stepper::resume(Resume how) {
  thread_.resume(how);
  const Stop stop = waiter_.wait_for(thread_.tracee.tid());
  if (stop.is_death() || stop.kind == Stop::Kind::exec) return {.stop = stop};
  if (!thread_.tracee.fetch()) return {.stop = Stop{stop.tid, Stop::Kind::exiting}};
  const int code = stop.is_signal(SIGTRAP) ? thread_.tracee.signal_info().si_code : 0;
  // A program that has set the trap flag expects the trap too (hazards/own_tf).
  const bool is_ours = code == TRAP_HWBKPT || (code == TRAP_TRACE && !thread_.trap_flag.is_set());
  if (is_ours) thread_.process->dispositions.note_tracer_trap();
  return {.finished = code == TRAP_TRACE, .stop = is_ours ? std::nullopt : std::optional(stop)};
}

void Stepper::move_to(Address address) {
  user_regs_struct registers = thread_.tracee.raw();
  registers.rip = address.value;
  thread_.tracee.write_raw(registers);
}

Outcome Stepper::step_once() {
  Outcome outcome = resume(Resume::step);
  outcome.finished |= rip() != thread_.registers.rip;
  return outcome;
}

std::optional<Outcome> Stepper::run_to(Address address) {
  if (thread_.trap_flag.is_set() || !thread_.tracee.set_breakpoints({&address, 1}))
    return std::nullopt;
  Outcome outcome = resume(Resume::freely);
  thread_.tracee.clear_breakpoints();
  outcome.finished = rip() == address;
  return outcome;
}

// A `rep` traps after each iteration, and a gather after each page fault (hazards/count_rep).
Outcome Stepper::step_until_done(const x86::Instruction& instruction) {
  if (instruction.quirk == Quirk::rep && thread_.registers[Register::rcx] > most_stepped_iterations)
    if (const auto outcome = run_to(instruction.next_rip())) return *outcome;
  Outcome outcome;
  do outcome = resume(Resume::step);
  while (!outcome.stop && rip() == instruction.rip);
  outcome.finished = rip() != instruction.rip;
  return outcome;
}

// After these the next instruction runs before the trap, and debug registers miss it too
// (hazards/count_umip). No other thread runs, so none can see the int3.
Outcome Stepper::step_onto_int3(Address next) {
  constexpr uint8_t int3 = 0xcc;
  const attach::ProcessMemory& memory = thread_.process->memory;
  const auto original = memory.read_value<uint8_t>(next);
  if (!original || !memory.write_value(next, int3)) return step_once();
  Outcome outcome = step_once();
  memory.write_value(next, *original);
  if (outcome.stop && outcome.stop->is_signal(SIGTRAP) && rip() == next + 1) {
    move_to(next);
    thread_.process->dispositions.note_tracer_trap();
    outcome.stop.reset();
  }
  return outcome;
}

Outcome Stepper::step(const x86::Instruction& instruction) {
  switch (instruction.quirk) {
    case Quirk::rep:
    case Quirk::tile:
    case Quirk::gather: return step_until_done(instruction);
    case Quirk::load_ss:
      if (reloads_ss_from_register(instruction, thread_.registers)) {
        move_to(instruction.next_rip());
        return {.finished = true};
      }
      [[fallthrough]];
    case Quirk::cpuid: return step_onto_int3(instruction.next_rip());
    case Quirk::emulated:
      if (instruction.flow != Flow::ret) return step_onto_int3(instruction.next_rip());
      return step_onto_int3(
          thread_.process->memory.read_value<Address>(thread_.registers.rsp()).value_or(Address{}));
    case Quirk::breakpoint: {
      // The kernel must judge the program's own trap by the program's own mask.
      thread_.mask.reveal(thread_.tracee);
      thread_.process->dispositions.repair(thread_.tracee, thread_.process->memory, waiter_);
      Outcome outcome = step_once();
      if (!outcome.stop) outcome.stop = Stop{thread_.tracee.tid(), Stop::Kind::signal, SIGTRAP};
      return outcome;
    }
    default: return step_once();
  }
}

}  // namespace ripwalk::tracer
