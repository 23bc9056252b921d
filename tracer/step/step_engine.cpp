#include "tracer/step/step_engine.h"

#include <algorithm>

#include "attach/tile_config.h"
#include "tracer/step/stepper.h"
#include "x86/tiles.h"

namespace ripwalk::tracer {
namespace {

using x86::Quirk;

// The vDSO reads the clock again whenever the kernel has ticked meanwhile, which a slow step makes
// certain (hazards/vdso_clock). An undisturbed call takes about a hundred instructions.
constexpr uint32_t most_steps_in_vdso = 400;

bool is_dead(const Outcome& outcome) {
  return outcome.stop &&
         (outcome.stop->is_death() || outcome.stop->kind == attach::Stop::Kind::exec);
}

bool writes_extended_registers(const x86::Instruction& instruction) {
  return !instruction.written.empty() && instruction.written.back() >= Register::mxcsr;
}

bool saves_state(const x86::MemoryOperand& operand) {
  using enum x86::Selection::Rule;
  return operand.selection.rule == saved_state || operand.selection.rule == compacted_state;
}

// hazards/tf_pushf. The flag is in the second byte at either width.
void hide_pushed_trap_flag(const Thread& thread, Address pushed) {
  const attach::ProcessMemory& memory = thread.process->memory;
  if (const auto byte = memory.read_value<uint8_t>(pushed + 1); byte && !thread.trap_flag.is_set())
    memory.write_value(pushed + 1, static_cast<uint8_t>(*byte & ~(flag::trap >> 8)));
}

}  // namespace

Progress StepEngine::step(Thread& thread, KnownSite* site) {
  if (!site) return step_unknown(thread);
  thread.steps_in_vdso = site->in_vdso ? thread.steps_in_vdso + 1 : 0;
  if (thread.steps_in_vdso > most_steps_in_vdso) return run_out_of_vdso(thread);

  const x86::Instruction& instruction = site->instruction;
  const MemoryReader& memory = thread.process->memory;
  x86::locate(instruction, thread.registers, memory, footprint_);
  if (instruction.quirk == Quirk::tile)
    x86::locate_tile(instruction, thread.registers, tile_config_of(thread.tracee), footprint_);
  before_.clear();
  if (!footprint_.writes.empty()) {
    before_.capture(memory, footprint_.reads);
    before_.capture(memory, footprint_.writes);
  }
  if (std::ranges::any_of(instruction.memory, saves_state))
    with_.determinism.before_saving_registers(thread);
  const Outcome outcome = Stepper(thread, with_.waiter).step(instruction);
  const bool is_divisible = x86::is_divisible(instruction.quirk);
  if (is_dead(outcome) || (!outcome.finished && !is_divisible)) return {0, outcome.stop};

  if (instruction.quirk == Quirk::pop_flags) thread.trap_flag.learn(thread.tracee);
  after_ = thread.registers;
  thread.copy_registers(after_);
  if (writes_extended_registers(instruction)) thread.tracee.read_extended_registers(after_);
  if (instruction.quirk == Quirk::push_flags) hide_pushed_trap_flag(thread, after_.rsp());
  with_.determinism.after_instruction(thread, instruction, after_);
  if (is_divisible) x86::locate_done(instruction, thread.registers, after_, footprint_);
  if (instruction.quirk == Quirk::tile && !outcome.finished)
    x86::drop_unmoved_rows(instruction, tile_config_of(thread.tracee), footprint_);
  if (!outcome.finished && footprint_.reads.empty() && footprint_.writes.empty())
    return {0, outcome.stop};
  record(thread, *site, !outcome.finished);
  return {1, outcome.stop};
}

void StepEngine::record(Thread& thread, KnownSite& site, bool is_partial) {
  const x86::Instruction& instruction = site.instruction;
  const MemoryReader& memory = thread.process->memory;
  StepBatch& batch = with_.recorder.begin(thread, site);
  // What an instruction only reads is still there afterwards.
  const MemoryReader& read = footprint_.writes.empty() ? memory : before_;
  Step& step =
      add_step(batch, site, {instruction.written, after_, footprint_, read, before_, memory});
  for (Access& access : std::span(step.first_access, step.read_count))
    access.has_value &= !thread.process->code.kernel_data().contains(access.address);
  step.taken = site.flow == Flow::conditional && x86::is_taken(instruction, thread.registers);
  if (instruction.quirk == Quirk::rep)
    batch.detail_of(step).rep = x86::iterations_done(instruction, thread.registers, after_);
  if (is_partial) batch.detail_of(step).partial = true;
  if (!thread.next_backtrace.empty())
    batch.detail_of(step).backtrace = std::exchange(thread.next_backtrace, {});
  thread.registers = after_;
  with_.recorder.commit(thread, site, step);
}

// It nearly always faults. If not, the CPU knows an instruction that the decoder doesn't.
Progress StepEngine::step_unknown(Thread& thread) {
  const Outcome outcome = Stepper(thread, with_.waiter).step_once();
  if (outcome.finished && !is_dead(outcome)) report_gap(thread);
  return {outcome.finished, outcome.stop};
}

Progress StepEngine::run_out_of_vdso(Thread& thread) {
  thread.steps_in_vdso = 0;
  const auto calls = thread.calls.activations();
  const auto is_inside = [](const Activation& call) {
    return call.call && static_cast<const KnownSite*>(call.call)->in_vdso;
  };
  const auto entry = std::find_if_not(calls.rbegin(), calls.rend(), is_inside);
  if (entry == calls.rend()) return {};
  const Architecture architecture = thread.process->architecture;
  const auto caller =
      thread.process->memory.read_word(entry->cfa - word_size(architecture), architecture);
  const auto outcome = caller ? Stepper(thread, with_.waiter).run_to({*caller}) : std::nullopt;
  if (!outcome) return {};
  if (!is_dead(*outcome)) report_gap(thread);
  return {1, outcome->stop};
}

void StepEngine::report_gap(Thread& thread) {
  thread.load_registers();
  thread.load_extended_registers();
  thread.calls.unwind_to(thread.registers.rsp());
  if (thread.scope.showing == Showing::folded) thread.fold.add_gap();
  if (thread.scope.showing == Showing::steps) with_.scope.report_move(thread, State::Reason::gap);
}

}  // namespace ripwalk::tracer
