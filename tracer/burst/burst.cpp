#include "tracer/burst/burst.h"

#include <bit>
#include <utility>

#include "model/error.h"
#include "tracer/burst/repair.h"
#include "tracer/burst/skim.h"
#include "tracer/process.h"

namespace ripwalk::tracer::burst {
namespace {

using attach::Stop;

constexpr uint64_t no_limit = uint64_t{1} << 62;

}  // namespace

void Burst::start(const Block& first, uint64_t budget) {
  // Fuel is taken a block at a time, so a budget that ends inside the first takes a trap there.
  if (budget < first.copies.size()) {
    budget_trap_ = first.marks[budget].start;
    under_budget_trap_ = std::exchange(area_.view().code()[*budget_trap_], attach::int3_opcode);
  }
  prepare(budget, first);
  thread_.registers.rip = code().start + first.entry;
  thread_.tracee.write_registers(thread_.registers);
  thread_.registers.rip = start_.rip;
  thread_.resume(attach::Resume::to_system_call);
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

// Finds the thread's position. Gives the stop back if the program would have met it by itself.
std::optional<Stop> Burst::classify(const Stop& stop) {
  position_.reset();
  if (stop.ends_image()) return stop;
  if (!thread_.tracee.fetch()) return Stop{stop.tid, Stop::Kind::exiting};
  // A thread that has left through a gate gets position 0, which is in no block.
  const Address rip{thread_.tracee.raw().rip};
  position_ = code().contains(rip) ? rip - code().start : 0;
  if (stop.kind != Stop::Kind::signal) return stop;

  const siginfo_t info = thread_.tracee.signal_info();
  const bool is_int3 = stop.signal == SIGTRAP && info.si_code == SI_KERNEL;
  must_step_ = stop.signal != SIGTRAP && attach::is_exception(info);
  if (stop.signal == SIGTRAP) {
    // A SIGTRAP that is sent just then hides the trap's own, but rip has still passed the trap.
    const bool is_at_budget = *position_ - 1 == budget_trap_;
    if (is_int3 || is_at_budget) --*position_;
    has_trapped_ = is_int3 && !is_at_budget;
    thread_.process->dispositions.note_tracer_trap();
  }
  if (!is_int3 && !must_step_) return stop;
  thread_.is_at_tracer_trap = true;
  return std::nullopt;
}

std::span<uint8_t> Burst::whole_blocks() const {
  const uint64_t size = Address{area_.view().control().cursor} - area_.address_of(layout::log);
  require(size <= layout::log_size, log_is_intact);
  return {area_.view().log(), size};
}

const Block* Burst::unfinished_block(CodeOffset position) const {
  const Block* const block = cache_.at_offset(position);
  return block && position < block->committed ? block : nullptr;
}

uint64_t Burst::record_up_to_sleep(Recorder& recorder) {
  const std::span<uint8_t> log = whole_blocks();
  Replay replay(thread_, recorder, cache_);
  replay.play_blocks(log);
  recorded_size_ = log.size();

  const std::optional<Address> rip = attach::rip_of_sleeper(thread_.tracee.tid());
  if (!rip || !code().contains(*rip)) return replay.count();
  const auto position = static_cast<CodeOffset>(*rip - code().start);
  if (const Block* const block = unfinished_block(position)) {
    // Only instructions that have been logged in full can do without the thread's registers.
    for (const Marks& marks : block->marks)
      if (marks.end <= position) recorded_position_ = marks.end;
    replay.play_part(*block, log.data() + log.size(), 0, recorded_position_);
  }
  return replay.count();
}

Progress Burst::finish(const Stop& stop, Recorder& recorder) {
  if (budget_trap_) area_.view().code()[*budget_trap_] = under_budget_trap_;
  const bool has_entered_call = stop.kind == Stop::Kind::system_call;
  const std::optional<Stop> programs_stop = has_entered_call ? stop : classify(stop);

  const std::span<uint8_t> log = whole_blocks();
  Replay replay(thread_, recorder, cache_);
  replay.play_blocks(log.subspan(recorded_size_));
  if (!position_ && !has_entered_call) return {replay.count(), programs_stop};

  const Block* const block = position_ ? unfinished_block(*position_) : nullptr;
  if (block) replay.play_part(*block, log.data() + log.size(), recorded_position_, *position_);
  if (cache_.has_x87_code()) restore_x87_pointer(thread_.tracee, cache_, code());
  if (!has_entered_call) thread_.tracee.write_registers(thread_.registers);
  learn_from(replay, block);
  return {replay.count(), programs_stop};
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

void Burst::abandon(const Stop& stop) {
  if (!thread_.tracee.fetch() || !code().contains({thread_.tracee.raw().rip})) return;
  classify(stop);
  if (!position_) return;
  const std::span<uint8_t> log = whole_blocks();
  thread_.registers = start_;
  skim_blocks(log, cache_, thread_);
  if (const Block* const block = unfinished_block(*position_))
    skim_part(*block, log.data() + log.size(), *position_, thread_);
  if (cache_.has_x87_code()) restore_x87_pointer(thread_.tracee, cache_, code());
  thread_.tracee.write_registers(thread_.registers);
}

}  // namespace ripwalk::tracer::burst
