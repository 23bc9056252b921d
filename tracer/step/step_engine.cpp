#include "tracer/step/step_engine.h"

#include <algorithm>

#include "x86/tiles.h"

namespace ripwalk::tracer {
namespace {

using x86::Quirk;

// The vDSO reads the clock again whenever the kernel has ticked meanwhile, which a slow step makes
// certain (hazards/vdso_clock). An undisturbed call reads the kernel's pages about a dozen times.
constexpr uint32_t most_clock_reads = 64;

bool is_dead(const Outcome& outcome) { return outcome.stop && outcome.stop->ends_image(); }

bool writes_extended_registers(const x86::Instruction& instruction) {
  return !instruction.written.empty() && instruction.written.back() >= Register::mxcsr;
}

bool saves_state(const x86::MemoryOperand& operand) {
  using enum x86::Selection::Rule;
  return operand.selection.rule == saved_state || operand.selection.rule == compacted_state;
}

struct OperandReader final : MemoryReader {
  explicit OperandReader(const attach::ProcessMemory& process_memory) : memory(process_memory) {}

  size_t read(Address address, std::span<uint8_t> into) const override {
    return memory.read_ahead_of_program(address, into);
  }

  const attach::ProcessMemory& memory;
};

}  // namespace

Progress StepEngine::step(Thread& thread, KnownSite* site) {
  Stepper stepper(thread, site, waiter_);
  if (!site) return finish_unprepared(thread, nullptr, stepper.step());

  const x86::Instruction& instruction = site->instruction;
  const OperandReader memory(thread.process->memory);
  x86::locate(instruction, thread.registers, memory, footprint_);
  if (instruction.quirk == Quirk::tile)
    x86::locate_tile(instruction, thread.registers, thread.tracee.tile_config(), footprint_);
  if (!site->in_vdso) thread.clock_reads = 0;
  for (const AddressRange read : footprint_.reads)
    thread.clock_reads += thread.process->code.kernel_data().contains(read.start);
  if (thread.clock_reads > most_clock_reads) {
    thread.clock_reads = 0;
    if (const auto outcome = run_out_of_vdso(thread)) return finish_with_gap(thread, *outcome);
  }
  before_.clear();
  if (!footprint_.writes.empty()) {
    before_.capture(memory, footprint_.reads);
    before_.capture(memory, footprint_.writes);
  }
  if (std::ranges::any_of(instruction.memory, saves_state))
    determinism_.before_saving_registers(thread);
  return finish(thread, *site, stepper.step());
}

Progress StepEngine::finish_after_sleep(Thread& thread, const attach::Stop& stop) {
  const StartedStep step = *thread.step;
  const Outcome outcome = Stepper::conclude(thread, stop);
  const bool was_one_instruction = step.site || step.how == attach::Resume::step;
  return was_one_instruction ? finish_unprepared(thread, step.site, outcome)
                             : finish_with_gap(thread, outcome);
}

// For an instruction whose code or data was out of reach until it ran. What it overwrote is lost.
Progress StepEngine::finish_unprepared(Thread& thread, KnownSite* site, const Outcome& outcome) {
  if (outcome.is_asleep || is_dead(outcome) || (!site && !outcome.finished))
    return {0, outcome.stop, outcome.is_asleep};
  Process& process = *thread.process;
  if (!site) site = process.sites.at(thread.registers.rip, thread.tracee.architecture());
  // The CPU may know an instruction that the decoder doesn't, or may have run the next one too.
  const bool has_overrun = site && outcome.finished && site->flow == Flow::next &&
                           Address{thread.tracee.raw().rip} != site->next_rip();
  if (!site || site->flow == Flow::system_call || has_overrun)
    return finish_with_gap(thread, outcome);

  x86::locate(site->instruction, thread.registers, process.memory, footprint_);
  before_.clear();
  for (const AddressRange read : footprint_.reads)
    if (std::ranges::none_of(footprint_.writes, [&](auto write) { return write.overlaps(read); }))
      before_.capture(process.memory, {&read, 1});
  return finish(thread, *site, outcome);
}

Progress StepEngine::finish(Thread& thread, KnownSite& site, const Outcome& outcome) {
  const x86::Instruction& instruction = site.instruction;
  const bool is_divisible = instruction.quirk == Quirk::rep || instruction.quirk == Quirk::gather;
  if (outcome.is_asleep || is_dead(outcome) || (!outcome.finished && !is_divisible))
    return {0, outcome.stop, outcome.is_asleep};

  after_ = thread.registers;
  thread.copy_registers(after_);
  if (writes_extended_registers(instruction)) thread.tracee.read_extended_registers(after_);
  determinism_.after_instruction(thread, instruction, after_);
  if (is_divisible) x86::locate_done(instruction, thread.registers, after_, footprint_);
  if (instruction.quirk == Quirk::tile && !outcome.finished)
    x86::drop_unmoved_rows(instruction, thread.tracee.tile_config(), footprint_);
  if (!outcome.finished && footprint_.reads.empty() && footprint_.writes.empty())
    return {0, outcome.stop};
  record(thread, site, !outcome.finished);
  return {1, outcome.stop};
}

void StepEngine::record(Thread& thread, KnownSite& site, bool is_partial) {
  const x86::Instruction& instruction = site.instruction;
  const MemoryReader& memory = thread.process->memory;
  StepBatch& batch = recorder_.begin(thread, site);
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
  recorder_.commit(thread, site, step);
}

std::optional<Outcome> StepEngine::run_out_of_vdso(Thread& thread) {
  const auto calls = thread.calls.activations();
  const auto is_inside = [](const Activation& call) {
    return call.call && static_cast<const KnownSite*>(call.call)->in_vdso;
  };
  const auto entry = std::find_if_not(calls.rbegin(), calls.rend(), is_inside);
  if (entry == calls.rend()) return std::nullopt;
  const Architecture architecture = thread.process->architecture;
  const auto caller =
      thread.process->memory.read_word(entry->cfa - word_size(architecture), architecture);
  return caller ? Stepper(thread, nullptr, waiter_).run_to({*caller}) : std::nullopt;
}

Progress StepEngine::finish_with_gap(Thread& thread, const Outcome& outcome) {
  if (outcome.is_asleep || is_dead(outcome)) return {0, outcome.stop, outcome.is_asleep};
  thread.load_registers();
  thread.load_extended_registers();
  thread.calls.unwind_to(thread.registers.rsp());
  if (thread.scope.showing == Showing::folded) thread.fold.add_gap();
  if (thread.scope.showing == Showing::steps) scope_.report_move(thread, State::Reason::gap);
  return {1, outcome.stop};
}

}  // namespace ripwalk::tracer
