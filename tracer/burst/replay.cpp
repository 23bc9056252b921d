#include "tracer/burst/replay.h"

#include <cstring>

#include "model/error.h"
#include "tracer/burst/logged_memory.h"
#include "tracer/burst/repair.h"
#include "tracer/process.h"
#include "tracer/record/accesses.h"

namespace ripwalk::tracer::burst {
namespace {

// A branch to a higher address faults on the spot, or calls the kernel's vsyscall page.
constexpr uint64_t user_space_end = uint64_t{1} << 47;

uint64_t word_at(const uint8_t* bytes) {
  uint64_t value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// Wide values are copied as whole vectors, which is quicker than by their size.
[[gnu::always_inline]] inline Datum keep(const uint8_t* bytes, uint32_t size, StepBatch& batch) {
  if (size <= log_word) [[likely]]
    return {.word = word_at(bytes)};
  uint8_t* const kept = batch.allocate_bytes(size);
  std::memcpy(kept, bytes, max_vector_size);
  return {.data = kept};
}

// Calls `see` with each register, its size and its new value.
template <typename See>
[[gnu::always_inline]] inline void update_registers(const Copy& copy, const uint8_t* record,
                                                    Registers& registers, const See& see) {
  const size_t word_count = copy.word_count;
  for (size_t i = 0; i < word_count; ++i, record += log_word) {
    const Register reg = copy.words[i];
    registers[reg] = word_at(record);
    see(reg, log_word, record);
  }
  if (word_count == copy.register_count) [[likely]]
    return;
  for (const Register reg : std::span(copy.instruction().written).subspan(word_count)) {
    const std::span<uint8_t> value = registers.bytes(reg);
    std::memcpy(value.data(), record, max_vector_size);
    see(reg, value.size(), record);
    record += slot_size(value.size());
  }
}

}  // namespace

Replay::Replay(Thread& thread, Recorder& recorder, const CodeCache& cache)
    : thread_(thread),
      recorder_(recorder),
      cache_(cache),
      unreadable_(thread.process->code.kernel_data()) {}

// Accesses are filled in place: a temporary's narrow stores would stall the wide loads that copy
// it.
[[gnu::always_inline]] inline void Replay::fill_read(Access& access,
                                                     const x86::MemoryOperand& operand,
                                                     const uint8_t* value, StepBatch& batch) const {
  const Address address = x86::effective_address(operand, thread_.registers);
  access.address = address;
  access.size = operand.size;
  access.value = keep(value, operand.size, batch);
  access.has_value = !unreadable_.contains(address);
  access.has_old = false;
}

[[gnu::always_inline]] inline void Replay::fill_write(Access& access,
                                                      const x86::MemoryOperand& operand,
                                                      const Copy& copy, const uint8_t* record,
                                                      StepBatch& batch) const {
  access.address = x86::effective_address(operand, thread_.registers);
  access.size = operand.size;
  access.old = keep(record + copy.record.written_before(), operand.size, batch);
  access.value = keep(record + copy.record.after, operand.size, batch);
  access.has_value = access.has_old = true;
}

[[gnu::always_inline]] inline void Replay::fill_accesses(const Copy& copy, const uint8_t* record,
                                                         Access* accesses, StepBatch& batch) const {
  const uint8_t* before = record + copy.record.before;
  if (copy.kind != Copy::Kind::two_operands) [[likely]] {
    if (copy.reads) fill_read(*accesses++, copy.operand, before, batch);
    if (copy.writes) fill_write(*accesses, copy.operand, copy, record, batch);
    return;
  }
  for (const x86::MemoryOperand* operand : copy.operands()) {
    if (operand->read) fill_read(*accesses++, *operand, before, batch);
    if (operand->written) fill_write(*accesses, *operand, copy, record, batch);
    before += slot_size(operand->size);
  }
}

template <Replay::Detail detail>
[[gnu::always_inline]] inline const uint8_t* Replay::play(const Copy& copy, const uint8_t* record,
                                                          StepBatch& batch, bool taken) {
  if (copy.kind >= Copy::Kind::located) [[unlikely]]
    return play_located(copy, record, batch);
  Registers& registers = thread_.registers;
  if constexpr (detail == Detail::writes) {
    if (copy.writes)
      Recorder::take_write(thread_, x86::effective_address(copy.operand, registers),
                           copy.operand.size, word_at(record + copy.record.after));
    update_registers(copy, record, registers, [](auto...) {});
  } else {
    Step& step = batch.add(*copy.site, copy.register_count, copy.reads, copy.writes);
    step.taken = taken;
    if (copy.kind != Copy::Kind::no_memory) fill_accesses(copy, record, step.first_access, batch);
    RegisterValue* value = step.first_register;
    update_registers(copy, record, registers, [&](Register reg, size_t size, const uint8_t* bytes) {
      value->reg = reg;
      value->size = static_cast<uint8_t>(size);
      value++->value = keep(bytes, size, batch);
    });
    recorder_.take(thread_, *copy.site, step);
  }
  return record + copy.record.size;
}

const uint8_t* Replay::play_located(const Copy& copy, const uint8_t* record, StepBatch& batch) {
  const x86::Instruction& instruction = copy.instruction();
  Registers& registers = thread_.registers;
  const bool is_repeated = copy.kind == Copy::Kind::repeated;
  if (is_repeated) {
    // For a moment rcx says how many iterations really ran.
    const auto counter = std::ranges::find(copy.words, Register::rcx) - copy.words.begin();
    registers[Register::rcx] -= word_at(record + counter * log_word);
    require(registers[Register::rcx] <= max_rep_iterations, log_is_intact);
  }
  const uint64_t iterations = registers[Register::rcx];
  x86::locate(instruction, registers, thread_.process->memory, footprint_);
  update_registers(copy, record, registers, [](auto...) {});

  const LoggedOperands logged(copy, record, footprint_);
  Step& step =
      add_step(batch, *copy.site,
               {instruction.written, registers, footprint_, logged.read, logged.old, logged.now});
  if (is_repeated) batch.detail_of(step).rep = iterations;
  recorder_.take(thread_, *copy.site, step);
  return record + (is_repeated ? slot_size(logged.now.end() - record) : copy.record.size);
}

template <Replay::Detail detail>
[[gnu::always_inline]] inline const uint8_t* Replay::play_run(std::span<const Copy> copies,
                                                              const uint8_t* record) {
  StepBatch& batch = recorder_.batch_for(thread_);
  const Copy& last = copies.back();
  for (const Copy* copy = copies.data(); copy != &last; ++copy)
    record = play<detail>(*copy, record, batch, false);

  const KnownSite& site = *last.site;
  const bool taken =
      site.flow == Flow::conditional && x86::is_taken(site.instruction, thread_.registers);
  Address next = site.next_rip();
  if (last.record.has_target())
    next = {word_at(record + last.record.target)};
  else if (taken || site.flow > Flow::conditional)
    next = *site.instruction.target;
  if (last.record.has_target() && next.value >= user_space_end) [[unlikely]] {
    refuse_last(copies, record);
    return record;
  }
  record = play<detail>(last, record, batch, taken);
  finish(copies, next);
  return record;
}

[[gnu::always_inline]] inline void Replay::finish(std::span<const Copy> copies, Address next) {
  thread_.registers.rip = next;
  count_ += copies.size();
  last_ = &copies.back();
  recorder_.finish(thread_, *last_->site, copies.size());
}

void Replay::refuse_last(std::span<const Copy> copies, const uint8_t* record) {
  take_back(copies.back(), record, thread_);
  if (copies.size() > 1) finish(copies.first(copies.size() - 1), copies.back().site->rip);
  must_step_ = true;
}

const uint8_t* Replay::play_alone(const Copy& copy, const uint8_t* record) {
  recorder_.announce(thread_, *copy.site);
  return play_run<Detail::steps>({&copy, 1}, record);
}

[[gnu::always_inline]] inline const uint8_t* Replay::play_block(const Block& block,
                                                                const uint8_t* record) {
  const std::span copies = block.copies;
  recorder_.announce(thread_, *copies.front().site);
  if (recorder_.is_uneventful(thread_, block.later_traits, copies.size())) [[likely]]
    return Recorder::needs_steps(thread_) ? play_run<Detail::steps>(copies, record)
                                          : play_run<Detail::writes>(copies, record);
  for (const Copy& copy : copies) record = play_alone(copy, record);
  block.gather_traits();
  return record;
}

void Replay::play_blocks(std::span<const uint8_t> log) {
  const uint8_t* const end = log.data() + log.size();
  for (const uint8_t* record = log.data(); record < end && !must_step_;)
    record = play_block(cache_.by_id(word_at(record)), record + log_word);
}

void Replay::play_part(const Block& block, uint8_t* record, CodeOffset position) {
  record += log_word;
  for (size_t i = 0; i < block.copies.size() && position > block.marks[i].start; ++i) {
    const Copy& copy = block.copies[i];
    const Marks& marks = block.marks[i];
    if (position < marks.done) return take_back_part(copy, marks, position, record, thread_);
    if (position < marks.end) complete_record(copy, marks, position, record, thread_);
    play_alone(copy, record);
    record += copy.record.size;
  }
}

}  // namespace ripwalk::tracer::burst
