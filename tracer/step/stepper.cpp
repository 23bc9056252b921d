#include "tracer/step/stepper.h"

#include <algorithm>

#include "attach/restart.h"
#include "tracer/process.h"
#include "x86/locate.h"

namespace ripwalk::tracer {
namespace {

using attach::Resume;
using attach::Stop;
using x86::Quirk;

// Up to here, stepping each iteration of a `rep` is quicker than setting a debug register.
constexpr uint64_t most_stepped_iterations = 3;
// Where no breakpoint can be set, a longer `rep` is recorded in parts, so that limits still work.
constexpr uint32_t most_steps_in_one_part = 20'000;

Address rip_of(const Thread& thread) { return {thread.tracee.raw().rip}; }

void move_to(Thread& thread, Address address) {
  thread.tracee.write_raw(&user_regs_struct::rip, address.value);
}

void remove_patch(const Thread& thread) {
  if (const auto& patch = thread.step->patch)
    thread.process->memory.write_value(patch->address, patch->original);
}

// hazards/tf_pushf. The flag is in the second byte at either width.
void hide_pushed_trap_flag(const Thread& thread) {
  const attach::ProcessMemory& memory = thread.process->memory;
  const Address at{thread.tracee.raw().rsp + 1};
  if (const auto byte = memory.read_value<uint8_t>(at); byte && !thread.trap_flag.is_set())
    memory.write_value(at, static_cast<uint8_t>(*byte & ~(flag::trap >> 8)));
}

// `mov ss,ax` with the selector that is there already has no effect but to hold off the trap.
bool reloads_ss_from_register(const x86::Instruction& instruction, const Registers& registers) {
  const std::span<const uint8_t> bytes = instruction.bytes.span();
  return bytes.size() == 2 && instruction.memory.empty() &&
         static_cast<uint16_t>(registers[Register::rax + (bytes[1] & 7)]) ==
             registers[Register::ss];
}

bool touches(const x86::Instruction& instruction, Address address, const Thread& thread) {
  x86::Footprint footprint;
  x86::locate(instruction, thread.registers, thread.process->memory, footprint);
  const auto holds_it = [&](AddressRange range) { return range.contains(address); };
  return std::ranges::any_of(footprint.reads, holds_it) ||
         std::ranges::any_of(footprint.writes, holds_it);
}

}  // namespace

Outcome Stepper::conclude(Thread& thread, const Stop& stop) {
  remove_patch(thread);
  const bool is_dead = stop.ends_image();
  if (is_dead || !thread.tracee.fetch()) {
    thread.step.reset();
    return {.stop = is_dead ? stop : Stop{stop.tid, Stop::Kind::exiting}};
  }
  const StartedStep& step = *thread.step;
  const Quirk quirk = step.site ? step.site->instruction.quirk : Quirk::none;
  // The si_code of a SIGTRAP tells whose it is.
  const int code = stop.is_signal(SIGTRAP) ? thread.tracee.signal_info().si_code : 0;
  const bool has_hit_patch =
      step.patch && stop.is_signal(SIGTRAP) && rip_of(thread) == step.patch->address + 1;
  const bool has_moved = has_hit_patch || rip_of(thread) != thread.registers.rip;
  // A program that has set the trap flag expects the trap too (hazards/own_tf).
  const bool expects_trap = thread.trap_flag.is_set() || (quirk == Quirk::breakpoint && has_moved);
  const bool is_ours =
      has_hit_patch || code == TRAP_HWBKPT || (code == TRAP_TRACE && !expects_trap);
  if (is_ours) thread.claim_trap();
  if (quirk == Quirk::breakpoint && has_moved) thread.is_at_tracer_trap = false;

  if (has_hit_patch) move_to(thread, step.patch->address);
  if (has_moved && quirk == Quirk::push_flags) hide_pushed_trap_flag(thread);
  if (has_moved && quirk == Quirk::pop_flags) thread.trap_flag.learn(thread.tracee);
  thread.step.reset();
  // A `rep` traps after each iteration, and a gather after each page fault (hazards/count_rep).
  const bool is_divisible = quirk == Quirk::rep || quirk == Quirk::gather;
  return {.finished = has_moved || (code == TRAP_TRACE && !is_divisible),
          .stop = is_ours ? std::nullopt : std::optional(stop)};
}

Outcome Stepper::resume(Resume how, std::optional<StartedStep::Patch> patch) {
  thread_.step = {site_, how, patch};
  if (patch) thread_.process->memory.write_value(patch->address, attach::int3_opcode);
  thread_.resume(how);
  std::optional<Stop> stop = waiter_.wait_while_awake(thread_.tracee.tid());
  // Other threads must not run while the patch is there, nor this one without it. And a
  // signal that is being held may be the one whose handler serves the fault (hazards/sleep_timer).
  if (!stop && (patch || thread_.mask.held())) {
    thread_.mask.end_hold();
    was_woken_ = true;
    thread_.tracee.interrupt();
    stop = waiter_.wait_while_awake(thread_.tracee.tid());
  }
  if (stop) return conclude(thread_, *stop);
  remove_patch(thread_);
  thread_.step->patch.reset();
  return {.is_asleep = true};
}

bool Stepper::is_unchanged() const {
  if (rip_of(thread_) != thread_.registers.rip) return false;
  Registers now = thread_.registers;
  thread_.copy_registers(now);
  for (Register reg = Register::rax; is_general(reg); reg = reg + 1)
    if (now[reg] != thread_.registers[reg]) return false;
  return true;
}

// On a CPU with FRED, the first step after a system call traps before its instruction has run
// (Linux commit e34dbbc85d64). Only a jump to itself looks the same, and running that twice does no
// harm.
Outcome Stepper::step_once(std::optional<StartedStep::Patch> patch) {
  const bool follows_call = attach::is_in_system_call(thread_.tracee.raw());
  Outcome outcome = resume(Resume::step, patch);
  if (!outcome.finished || !is_unchanged()) return outcome;
  if (!outcome.stop) return resume(Resume::step, patch);
  outcome.finished = !follows_call;
  return outcome;
}

// No other thread runs meanwhile, so none can see the int3.
std::optional<StartedStep::Patch> Stepper::patch_for(Address address) const {
  const attach::ProcessMemory& memory = thread_.process->memory;
  const auto original = memory.read_value<uint8_t>(address);
  if (!original || !memory.write_value(address, *original)) return std::nullopt;
  return StartedStep::Patch{address, *original};
}

std::optional<Outcome> Stepper::run_to(Address address) {
  if (thread_.trap_flag.is_set()) return std::nullopt;
  if (!thread_.process->lacks_breakpoints && thread_.tracee.set_breakpoints({&address, 1})) {
    const Outcome outcome = resume(Resume::freely);
    if (!outcome.is_asleep) thread_.tracee.clear_breakpoints();
    return outcome;
  }
  const auto patch =
      site_ && touches(site_->instruction, address, thread_) ? std::nullopt : patch_for(address);
  if (!patch) return std::nullopt;
  const Outcome outcome = resume(Resume::freely, patch);
  if (was_woken_ && !outcome.is_asleep && is_unchanged()) return std::nullopt;
  return outcome;
}

Outcome Stepper::step_until_done() {
  const x86::Instruction& instruction = site_->instruction;
  if (instruction.quirk == Quirk::rep && thread_.registers[Register::rcx] > most_stepped_iterations)
    if (const auto outcome = run_to(instruction.next_rip())) return *outcome;
  Outcome outcome;
  for (uint32_t steps = 0; steps < most_steps_in_one_part; ++steps) {
    outcome = resume(Resume::step);
    if (outcome.finished || outcome.stop || outcome.is_asleep) break;
  }
  return outcome;
}

// After these the next instruction runs before the trap, and debug registers miss it too
// (hazards/count_umip).
Outcome Stepper::step_onto_int3(Address next) {
  const Outcome outcome = step_once(patch_for(next));
  return was_woken_ && !outcome.is_asleep && is_unchanged() ? step_once() : outcome;
}

Outcome Stepper::step() {
  if (!site_) return step_once();
  const x86::Instruction& instruction = site_->instruction;
  switch (instruction.quirk) {
    case Quirk::rep:
    case Quirk::gather: return step_until_done();
    case Quirk::load_ss:
      if (reloads_ss_from_register(instruction, thread_.registers)) {
        move_to(thread_, instruction.next_rip());
        return {.finished = true};
      }
      [[fallthrough]];
    case Quirk::cpuid: return step_onto_int3(instruction.next_rip());
    case Quirk::emulated:
      if (instruction.flow != Flow::ret) return step_onto_int3(instruction.next_rip());
      return step_onto_int3(
          thread_.process->memory.read_value<Address>(thread_.registers.rsp()).value_or(Address{}));
    case Quirk::breakpoint:
      // The kernel must judge the program's own trap by the program's own mask.
      thread_.mask.reveal(thread_.tracee);
      thread_.process->dispositions.repair(thread_.tracee, thread_.process->memory, waiter_);
      return step_once();
    default: return step_once();
  }
}

}  // namespace ripwalk::tracer
