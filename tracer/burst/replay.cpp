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

// Wide values are copied whole, which is quicker than by their size.
Datum keep(const uint8_t* bytes, uint32_t size, StepBatch& batch) {
  if (size <= log_word) [[likely]]
    return {.word = word_at(bytes)};
  uint8_t* const kept = batch.allocate_bytes(max_vector_size);
  std::memcpy(kept, bytes, max_vector_size);
  return {.data = kept};
}

// Calls `see` with each new value.
template <typename See>
void update_registers(const Copy& copy, const uint8_t* record, Registers& registers,
                      const See& see) {
  for (const Register reg : copy.instruction().written) {
    if (is_word(reg)) [[likely]] {
      registers[reg] = word_at(record);
      see(reg, log_word, record);
      record += log_word;
    } else {
      const std::span<uint8_t> value = registers.bytes(reg);
      std::memcpy(value.data(), record, max_vector_size);
      see(reg, value.size(), record);
      record += slot_size(value.size());
    }
  }
}

}  // namespace

Replay::Replay(Thread& thread, Recorder& recorder, const CodeCache& cache)
    : thread_(thread),
      recorder_(recorder),
      cache_(cache),
      unreadable_(thread.process->code.kernel_data()) {}

void Replay::play_blocks(std::span<const uint8_t> log) {
  const uint8_t* const end = log.data() + log.size();
  for (const uint8_t* record = log.data(); record < end && !must_step_;)
    record = play_copies(cache_.by_id(word_at(record)).copies, record + log_word);
}

void Replay::play_part(const Block& block, uint8_t* record, CodeOffset position) {
  record += log_word;
  for (size_t i = 0; i < block.copies.size() && position > block.marks[i].start; ++i) {
    const Copy& copy = block.copies[i];
    const Marks& marks = block.marks[i];
    if (position < marks.done) return take_back_part(copy, marks, position, record, thread_);
    if (position < marks.end) complete_record(copy, marks, position, record, thread_);
    play_copies({&copy, 1}, record);
    record += copy.record.size;
  }
}

inline const uint8_t* Replay::play_copies(std::span<const Copy> copies, const uint8_t* record) {
  for (const Copy& copy : copies) {
    if (copy.record.has_target() && is_refused(copy, record)) [[unlikely]]
      break;
    record = copy.kind == Copy::Kind::plain ? play_plain(copy, record) : play_located(copy, record);
    ++count_;
    last_ = &copy;
  }
  return record;
}

inline bool Replay::is_refused(const Copy& copy, const uint8_t* record) {
  if (word_at(record + copy.record.target) < user_space_end) return false;
  take_back(copy, record, thread_);
  return must_step_ = true;
}

inline void Replay::play_operands(const Copy& copy, const uint8_t* record, StepBatch& batch,
                                  Step& step) const {
  Access* access = step.first_access;
  const uint8_t* before = record + copy.record.before;
  for (const x86::MemoryOperand* operand : copy.operands()) {
    const Address address = x86::effective_address(*operand, thread_.registers);
    const uint32_t size = operand->size;
    const Datum value = keep(before, size, batch);
    if (operand->read)
      *access++ = {.address = address,
                   .value = value,
                   .size = size,
                   .has_value = !unreadable_.contains(address)};
    if (operand->written)
      *access++ = {.address = address,
                   .value = keep(record + copy.record.after, size, batch),
                   .old = value,
                   .size = size,
                   .has_value = true,
                   .has_old = true};
    before += slot_size(size);
  }
}

inline const uint8_t* Replay::play_plain(const Copy& copy, const uint8_t* record) {
  KnownSite& site = *copy.site;
  const x86::Instruction& instruction = site.instruction;
  Registers& registers = thread_.registers;
  StepBatch& batch = recorder_.begin(thread_, site);
  Step& step = batch.add(site, instruction.written.size(), copy.reads, copy.writes);
  play_operands(copy, record, batch, step);

  if (site.flow == Flow::conditional) step.taken = x86::is_taken(instruction, registers);
  if (copy.record.has_target())
    registers.rip = {word_at(record + copy.record.target)};
  else if (site.flow > Flow::conditional || step.taken)
    registers.rip = *instruction.target;
  else
    registers.rip = site.next_rip();

  RegisterValue* value = step.first_register;
  update_registers(copy, record, registers, [&](Register reg, size_t size, const uint8_t* bytes) {
    *value++ = {reg, static_cast<uint8_t>(size), keep(bytes, size, batch)};
  });
  recorder_.commit(thread_, site, step);
  return record + copy.record.size;
}

const uint8_t* Replay::play_located(const Copy& copy, const uint8_t* record) {
  KnownSite& site = *copy.site;
  const x86::Instruction& instruction = site.instruction;
  Registers& registers = thread_.registers;
  StepBatch& batch = recorder_.begin(thread_, site);

  const bool is_repeated = copy.kind == Copy::Kind::repeated;
  if (is_repeated) {
    const size_t counter = std::ranges::count(instruction.written, Register::rax);
    registers[Register::rcx] -= word_at(record + counter * log_word);
    require(registers[Register::rcx] <= max_rep_iterations, log_is_intact);
  }
  const uint64_t iterations = registers[Register::rcx];
  x86::locate(instruction, registers, thread_.process->memory, footprint_);
  update_registers(copy, record, registers, [](auto...) {});
  registers.rip = site.next_rip();

  const LoggedOperands logged(copy, record, footprint_);
  Step& step =
      add_step(batch, site,
               {instruction.written, registers, footprint_, logged.read, logged.old, logged.now});
  if (is_repeated) batch.detail_of(step).rep = iterations;
  recorder_.commit(thread_, site, step);
  return record + (is_repeated ? slot_size(logged.now.end() - record) : copy.record.size);
}

}  // namespace ripwalk::tracer::burst
