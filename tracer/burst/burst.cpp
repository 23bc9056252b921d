#include "tracer/burst/burst.h"

#include <bit>
#include <utility>

#include "model/error.h"
#include "tracer/burst/repair.h"
#include "tracer/process.h"

namespace ripwalk::tracer::burst {
namespace {

using attach::Stop;

constexpr uint64_t no_limit = uint64_t{1} << 62;

}  // namespace

Burst::Burst(Thread& thread, attach::Waiter& waiter, const SharedArea& area, CodeCache& cache,
             const Block& first, uint64_t budget)
    : thread_(thread), area_(area), cache_(cache), start_(thread.registers) {
  // Fuel is taken a block at a time, so a budget that ends inside the first takes a trap there.
  std::optional<CodeOffset> budget_trap;
  if (budget < first.copies.size()) budget_trap = first.marks[budget].start;
  uint8_t* const patched = area.view().code() + budget_trap.value_or(first.start);
  const uint8_t original = std::exchange(*patched, trap_opcode);
  prepare(budget, first);

  thread.registers.rip = code().start + first.entry;
  thread.tracee.write_registers(thread.registers);
  thread.registers.rip = start_.rip;
  thread.resume(attach::Resume::to_system_call);
  const Stop stop = waiter.wait_for(thread.tracee.tid());
  *patched = original;
  has_entered_call_ = stop.kind == Stop::Kind::system_call;
  if (!has_entered_call_) {
    classify(stop, budget_trap);
    return;
  }
  thread.activity = Thread::Activity::in_kernel;
  waiter.put_back(stop);
}

void Burst::prepare(uint64_t budget, const Block& first) const {
  Control& control = area_.view().control();
  control.cursor = area_.address_of(layout::log).value;
  control.minus_log_limit = -(control.cursor + log_soft_limit);
  control.minus_stack_limit = -std::min(thread_.scope.stack_limit.value, no_limit);
  control.fuel = fuel_bias + std::clamp<uint64_t>(budget, first.copies.size(), max_fuel);
  // Before a call, a limited budget may end, and an ignored SIGTRAP has to be repaired.
  control.may_enter_call = budget == UINT64_MAX && !thread_.process->dispositions.ignores_trap();
  for (size_t bit = 0; bit < control.passable.size(); ++bit)
    control.passable[bit] = !(thread_.scope.alert >> bit & 1);
}

void Burst::classify(const Stop& stop, std::optional<CodeOffset> budget_trap) {
  stop_ = stop;
  if (stop.is_death() || stop.kind == Stop::Kind::exec) return;
  if (!thread_.tracee.fetch()) {
    stop_ = {stop.tid, Stop::Kind::exiting};
    return;
  }
  // Just beyond a gate the thread is in no block, as it is at the start of the code.
  const Address rip{thread_.tracee.raw().rip};
  position_ = code().contains(rip) ? rip - code().start : 0;
  if (stop.kind != Stop::Kind::signal) return;

  const siginfo_t info = thread_.tracee.signal_info();
  const bool is_int3 = stop.signal == SIGTRAP && info.si_code == SI_KERNEL;
  must_step_ = stop.signal != SIGTRAP && attach::is_exception(info);
  if (is_int3 || must_step_) stop_.reset();
  if (stop.signal != SIGTRAP) return;
  // A SIGTRAP that is sent just then hides the trap's own, but rip has still passed the trap.
  const bool is_at_budget = *position_ - 1 == budget_trap;
  if (is_int3 || is_at_budget) --*position_;
  has_trapped_ = is_int3 && !is_at_budget;
  thread_.process->dispositions.note_tracer_trap();
}

uint64_t Burst::settle(Recorder& recorder) {
  const AreaView view = area_.view();
  const uint64_t logged = Address{view.control().cursor} - area_.address_of(layout::log);
  require(logged <= layout::log_size, log_is_intact);
  Replay replay(thread_, recorder, cache_);
  replay.play_blocks({view.log(), logged});
  if (!position_ && !has_entered_call_) return replay.count();

  const Block* block = position_ ? cache_.at_offset(*position_) : nullptr;
  if (block && *position_ >= block->committed) block = nullptr;
  if (block) replay.play_part(*block, view.log() + logged, *position_);
  if (!has_entered_call_) thread_.tracee.write_registers(thread_.registers);
  if (cache_.has_x87_code()) restore_x87_pointer(thread_.tracee, cache_, code());
  learn_from(replay, block);
  return replay.count();
}

// `block` is the one that the thread stopped in.
void Burst::learn_from(const Replay& replay, const Block* block) {
  must_step_ |=
      replay.must_step() || (has_trapped_ && block && *position_ >= block->marks[0].start);
  if (has_trapped_ && block && block->check_start <= *position_ && *position_ < block->check_end)
    thread_.process->forget_code(block->range());
  if (replay.last() && replay.last()->record.has_target())
    cache_.expect_indirect(thread_.registers.rip);
  if (has_trapped_) cache_.expect_system_call(thread_.registers.rip);
}

void Burst::abandon(Recorder& recorder) {
  thread_.registers = start_;
  thread_.scope = {.was_busy = thread_.scope.was_busy};
  settle(recorder);
}

}  // namespace ripwalk::tracer::burst
