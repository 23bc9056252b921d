#include "tracer/burst/replay.h"

#include "model/error.h"
#include "tracer/burst/logged_memory.h"
#include "tracer/burst/packer.h"
#include "tracer/burst/record_reader.h"
#include "tracer/burst/repair.h"
#include "tracer/process.h"
#include "tracer/record/accesses.h"

namespace ripwalk::tracer::burst {
namespace {

[[gnu::always_inline]] inline void take_write(const RecordReader& reader, Thread& thread) {
  const TranslatedInstruction& copy = reader.copy;
  if (copy.writes)
    Recorder::take_write(thread, x86::effective_address(copy.operand, reader.registers),
                         copy.operand.size, reader.record + copy.record.after,
                         word_at(reader.record + copy.record.after));
  reader.update_registers();
}

[[gnu::always_inline]] inline Step& take_step(const RecordReader& reader, StepBatch::Room& room,
                                              AddressRange unreadable, Thread& thread,
                                              Recorder& recorder) {
  const TranslatedInstruction& copy = reader.copy;
  const auto take = [&](uint32_t reads, uint32_t writes) __attribute__((always_inline)) -> Step& {
    KnownSite& site = *copy.site;
    Access* const accesses = room.accesses;
    RegisterValue* const values = room.registers;
    Step& step = room.add(site, copy.register_count, reads, writes);
    size_t offset = copy.record.before;
    for (uint32_t i = 0; i < reads; ++i) {
      const x86::MemoryOperand& operand = copy.kind == TranslatedInstruction::Kind::two_operands
                                              ? *copy.operands()[i]
                                              : copy.operand;
      reader.fill_read(accesses[i], operand, offset, unreadable);
      offset += slot_size(operand.size);
    }
    if (writes) reader.fill_write(accesses[reads]);
    reader.update_registers(values);
    recorder.take(thread, site, step, reads, writes);
    return step;
  };
  switch (copy.kind) {
    case TranslatedInstruction::Kind::no_memory: return take(0, 0);
    case TranslatedInstruction::Kind::read: return take(1, 0);
    case TranslatedInstruction::Kind::write: return take(0, 1);
    default: return take(copy.reads, copy.writes);
  }
}

}  // namespace

Replay::Replay(Thread& thread, Recorder& recorder, const CodeCache& cache)
    : thread_(thread),
      recorder_(recorder),
      cache_(cache),
      unreadable_(thread.process->code.kernel_data()) {}

[[gnu::always_inline]] inline void Replay::finish(const TranslatedInstruction& last, size_t count,
                                                  Address next) {
  thread_.registers.rip = next;
  count_ += count;
  last_ = &last;
  recorder_.finish(thread_, *last.site, count);
}

template <Replay::Detail detail>
[[gnu::always_inline]] inline const uint8_t* Replay::play_run(const Run& run,
                                                              const uint8_t* record) {
  Thread& thread = thread_;
  StepBatch& batch = recorder_.batch_for(thread);
  StepBatch::Room room{};
  if (detail == Detail::steps) room = batch.reserve(run.copies.size(), run.registers, run.accesses);

  const TranslatedInstruction& last = run.copies.back();
  const KnownSite& site = *last.site;
  bool taken = false;
  for (const TranslatedInstruction* copy = run.copies.data(); copy <= &last;
       record += copy++->record.size) {
    const RecordReader reader{*copy, record, thread.registers, batch};
    if (copy == &last && site.flow == Flow::conditional)
      taken = x86::is_taken(site.instruction, thread.registers);
    if (detail == Detail::steps)
      take_step(reader, room, unreadable_, thread, recorder_).taken = taken;
    else
      take_write(reader, thread);
  }
  finish(last, run.copies.size(), rip_after(last, record, taken));
  return record;
}

const uint8_t* Replay::play_located(const TranslatedInstruction& copy, const uint8_t* record) {
  const x86::Instruction& instruction = copy.instruction();
  Registers& registers = thread_.registers;
  StepBatch& batch = recorder_.batch_for(thread_);
  const bool is_repeated = copy.kind == TranslatedInstruction::Kind::repeated;
  if (is_repeated) {
    // For a moment rcx says how many iterations really ran.
    const auto counter = std::ranges::find(copy.words, Register::rcx) - copy.words.begin();
    registers[Register::rcx] -= word_at(record + counter * log_word);
    require(registers[Register::rcx] <= max_rep_iterations, log_is_intact);
  }
  const uint64_t iterations = registers[Register::rcx];
  x86::locate(instruction, registers, thread_.process->memory, footprint_);
  RecordReader{copy, record, registers, batch}.update_registers();

  const LoggedOperands logged(copy, record, footprint_);
  Step& step =
      add_step(batch, *copy.site,
               {instruction.written, registers, footprint_, logged.read, logged.old, logged.now});
  if (is_repeated) batch.detail_of(step).rep = iterations;
  recorder_.take(thread_, *copy.site, step, step.read_count, step.write_count);
  finish(copy, 1, instruction.next_rip());
  return record + (is_repeated ? slot_size(logged.now.end() - record) : copy.record.size);
}

const uint8_t* Replay::play_singly(std::span<const TranslatedInstruction> copies,
                                   const uint8_t* record) {
  for (const TranslatedInstruction& copy : copies) {
    if (is_refused(copy, record)) {
      take_back(copy, record, thread_);
      must_step_ = true;
      break;
    }
    recorder_.begin(thread_, *copy.site);
    const Run run{{&copy, 1}, copy.register_count, size_t{copy.reads} + copy.writes};
    record = copy.kind >= TranslatedInstruction::Kind::located
                 ? play_located(copy, record)
                 : play_run<Detail::steps>(run, record);
    recorder_.follow_load(thread_, *copy.site);
  }
  return record;
}

[[gnu::always_inline]] inline const uint8_t* Replay::play_block(const Block& block,
                                                                const uint8_t* record) {
  const Run run{block.copies, block.register_total, block.access_total};
  const TranslatedInstruction& last = run.copies.back();
  if (last.kind < TranslatedInstruction::Kind::located &&
      !is_refused(last, record + block.last_record)) [[likely]] {
    recorder_.announce(thread_, *run.copies.front().site);
    if (recorder_.is_uneventful(thread_, block.later_traits, run.copies.size())) [[likely]]
      return Recorder::needs_steps(thread_) ? play_run<Detail::steps>(run, record)
                                            : play_run<Detail::writes>(run, record);
  }
  record = play_singly(run.copies, record);
  block.gather_traits();
  return record;
}

void Replay::play_blocks(std::span<const uint8_t> log) {
  const uint8_t* const end = log.data() + log.size();
  const bool packs = recorder_.takes_packed();
  for (const uint8_t* record = log.data(); record < end && !must_step_;) {
    if (packs) {
      const Packed packed = pack_blocks({record, end}, cache_, unreadable_, thread_, recorder_);
      record += packed.bytes;
      count_ += packed.steps;
      if (packed.last) last_ = &packed.last->copies.back();
    }
    if (record < end) record = play_block(cache_.by_id(word_at(record)), record + log_word);
  }
  // The next burst overwrites the words that packed steps point to.
  recorder_.send_packed();
}

// A signal can stop a gather between two elements, and the program then goes on from there.
void Replay::play_gathered_part(const TranslatedInstruction& copy, const uint8_t* record) {
  const x86::Instruction& gather = copy.instruction();
  const Registers live = live_registers(thread_);
  x86::Footprint done;
  x86::locate_done(gather, thread_.registers, live, done);
  if (done.reads.empty()) return;
  x86::locate(gather, thread_.registers, thread_.process->memory, footprint_);
  const LoggedOperands logged(copy, record, footprint_);
  StepBatch& batch = recorder_.begin(thread_, *copy.site);
  for (const Register reg : gather.written) thread_.registers.set(live.get(reg));
  Step& step = add_step(batch, *copy.site,
                        {gather.written, live, done, logged.read, logged.old, logged.now});
  batch.detail_of(step).partial = true;
  recorder_.commit(thread_, *copy.site, step);
  ++count_;
}

void Replay::play_part(const Block& block, uint8_t* record, CodeOffset from, CodeOffset position) {
  record += log_word;
  for (size_t i = 0; i < block.copies.size() && position > block.marks[i].start; ++i) {
    const TranslatedInstruction& copy = block.copies[i];
    const Marks& marks = block.marks[i];
    if (position == marks.instruction && copy.instruction().quirk == x86::Quirk::gather)
      return play_gathered_part(copy, record);
    if (position < marks.done) return take_back_part(copy, marks, position, record, thread_);
    if (position < marks.end) {
      complete_registers(copy, marks, position, record, thread_);
      complete_written_value(copy, record, thread_);
    }
    if (marks.end > from) play_singly({&copy, 1}, record);
    record += copy.record.size;
  }
}

}  // namespace ripwalk::tracer::burst
